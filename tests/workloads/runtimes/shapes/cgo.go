package main

/*
extern void called_back(void);

static __attribute__((noinline)) void in_c(void)
{
	for (volatile int i = 0; i < 600000; i++)
		continue;
	called_back();
	__asm__ volatile("");
}
*/
import "C"

//export called_back
func called_back() {
	leaf(100000)
}

//go:noinline
func through_c() {
	C.in_c()
}

func init() {
	extraSteps = append(extraSteps, through_c)
}
