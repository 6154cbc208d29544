/* A 32-bit program that needs no 32-bit C library. */
__attribute__((noipa)) void spin(void)
{
    for (volatile int i = 0; i < 200000000; i++)
        continue;
}

__attribute__((noipa)) void middle(void)
{
    spin();
}

void _start(void)
{
    middle();
    __asm__ volatile("int $0x80" : : "a"(1), "b"(0));
}
