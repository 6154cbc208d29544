/* Which kernels are refused. The texts are in the forms that uname gives. */
#include "capture/support.h"
#include "checks.h"

static void kernels_that_can_deadlock_are_known_by_their_true_version(void **state)
{
    static const struct {
        const char *release;
        const char *version;
        bool can_deadlock;
    } kernels[] = {
        {"6.1.0-9-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.27-1 (2023-05-08)", true},
        {"6.1.0-10-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.37-1 (2023-07-03)", false},
        {"6.1.35", "#1 SMP", true},
        {"6.1.36", "#1 SMP", false},
        {"6.1.112-122.189.amzn2023.x86_64", "#1 SMP", false},
        {"6.2.0-39-generic", "#40-Ubuntu SMP", true},
        {"6.3.9-arch1-1", "#1 SMP", true},
        {"6.3.10", "#1 SMP", false},
        {"6.4", "#1 SMP", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++)
        assert_int_equal(support_kernel_can_deadlock(kernels[i].release, kernels[i].version),
                         kernels[i].can_deadlock);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_that_can_deadlock_are_known_by_their_true_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
