/* usage: example SECONDS. Something to look at in the profile of `make run`. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "burn.h"

#define ORDERS 20000

FRAME int compare_prices(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

FRAME void sort_orders(int *prices)
{
    for (int i = 0; i < ORDERS; i++)
        prices[i] = rand() % 100000;
    qsort(prices, ORDERS, sizeof(*prices), compare_prices);
}

FRAME void print_receipts(const int *prices, FILE *printer)
{
    for (int i = 0; i < ORDERS; i++)
        fprintf(printer, "order %d: %.2f\n", i, prices[i] / 100.0);
}

FRAME void *serve_orders(void *unused)
{
    static int prices[ORDERS];
    FILE *printer = fopen("/dev/null", "w");
    pthread_setname_np(pthread_self(), "orders");
    while (printer) {
        sort_orders(prices);
        print_receipts(prices, printer);
    }
    return NULL;
}

FRAME long fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

FRAME void *forecast_in_bursts(void *unused)
{
    pthread_setname_np(pthread_self(), "forecast");
    while (fibonacci(38) > 0)
        usleep(500000);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    pthread_create(&thread, NULL, serve_orders, NULL);
    pthread_create(&thread, NULL, forecast_in_bursts, NULL);
    sleep(argc > 1 ? atoi(argv[1]) : 10);
}
