#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/fd.h"
#include "base/file.h"
#include "checks.h"

#define STRANGER 54321

static const struct file_owner caller = {12345, 12346};

static bool write_to(const char *path, const char *text, const struct file_owner *owner,
                     GError **error)
{
    AUTO(destination) destination = destination_open(path, owner, error);
    AUTO(new_file) file = destination ? destination_begin(destination, error) : NULL;
    return file && new_file_write(file, text, strlen(text), error) && new_file_commit(file, error);
}

static void assert_holds(const char *path, const char *expected)
{
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    assert_string_equal(text, expected);
}

static void assert_status(const char *path, mode_t mode, uid_t uid)
{
    struct stat status;
    assert_int_equal(lstat(path, &status), 0);
    assert_int_equal(status.st_mode, mode);
    assert_int_equal(status.st_uid, uid);
}

static void only_new_things_go_to_the_owner(void **state)
{
    const struct file_owner *owner = geteuid() == 0 ? &caller : NULL;
    uid_t uid = owner ? owner->uid : geteuid();
    AUTO(folder) made = folder_open("a//b/", true, owner, NULL);
    assert_true(made && write_to("a/b/file", "x", owner, NULL) &&
                write_to("here", "x", owner, NULL));
    assert_status(".", S_IFDIR | 0700, geteuid());
    assert_status("a", S_IFDIR | 0700, uid);
    assert_status("a/b", S_IFDIR | 0700, uid);
    assert_status("a/b/file", S_IFREG | 0600, uid);
    assert_int_equal(scratch_count("a/b"), 1);
}

static void a_failed_write_keeps_the_old_file(void **state)
{
    assert_true(write_to("file", "old", NULL, NULL));
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, before.rlim_max});
    GError *error = NULL;
    write_to("file", "more than fits", NULL, &error);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_error_says(&error, "cannot write ./file");
    assert_holds("file", "old");
    assert_int_equal(scratch_count("."), 1);
}

static void only_a_killed_writers_file_is_cleared_away(void **state)
{
    AUTO(folder) folder = folder_open(".", false, NULL, NULL);
    pid_t child = fork();
    if (child == 0) {
        new_file_write(new_file_begin(folder, "killed", NULL), "half", 4, NULL);
        raise(SIGKILL);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    AUTO(new_file) living = new_file_begin(folder, "living", NULL);
    assert_int_equal(scratch_count("."), 2);
    assert_int_equal(access("killed", F_OK), -1);
    folder_free(folder_open(".", false, NULL, NULL));
    assert_true(new_file_commit(living, NULL));
    assert_int_equal(scratch_count("."), 1);
}

static void own_links_are_followed(void **state)
{
    assert_true(mkdir("real", 0700) == 0 && symlink(*state, "top") == 0);
    assert_true(symlink("top/real/file", "link") == 0 && symlink("loop", "loop") == 0);
    assert_true(write_to("link", "text", NULL, NULL));
    assert_holds("real/file", "text");
    assert_status("link", S_IFLNK | 0777, geteuid());
    GError *error = NULL;
    assert_false(write_to("loop", "", NULL, &error));
    assert_error_says(&error, "symbolic links");
    assert_false(write_to("real/file/below", "", NULL, &error));
    assert_error_says(&error, "Not a directory");
    assert_false(write_to("missing/file", "", NULL, &error));
    assert_error_says(&error, "No such file");
}

static void another_users_links_and_pipes_are_refused(void **state)
{
    if (geteuid() != 0) {
        print_message("needs root\n");
        skip();
    }
    assert_true(mkdir("real", 0700) == 0 && symlink("real", "folder") == 0);
    assert_true(symlink("real/file", "file") == 0 && symlink("file", "mine") == 0);
    assert_int_equal(mkfifo("pipe", 0666), 0);
    const char *planted[] = {"folder", "file", "pipe"};
    for (size_t i = 0; i < G_N_ELEMENTS(planted); i++)
        assert_int_equal(lchown(planted[i], STRANGER, STRANGER), 0);
    GError *error = NULL;
    const char *paths[] = {"folder/file", "file", "mine", "pipe"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        assert_false(write_to(paths[i], "", &caller, &error));
        assert_error_says(&error, "another user");
    }
    assert_null(folder_open("folder/data", true, &caller, &error));
    assert_error_says(&error, "another user");
    assert_int_equal(scratch_count("real"), 0);
    assert_true(write_to("file", "", &(struct file_owner){STRANGER, STRANGER}, NULL));
}

static void pipes_are_written_into(void **state)
{
    int ends[2] = {-1, -1};
    assert_true(mkfifo("fifo", 0600) == 0 && pipe(ends) == 0);
    auto_fd int from_fifo = open("fifo", O_RDONLY | O_NONBLOCK);
    auto_fd int from_pipe = ends[0];
    auto_fd int to_pipe = ends[1];
    g_autofree char *path = g_strdup_printf("/dev/fd/%d", to_pipe);
    assert_true(write_to("fifo", "one", NULL, NULL) && write_to(path, "two", NULL, NULL));
    char got[7] = "";
    assert_true(read(from_fifo, got, 3) == 3 && read(from_pipe, got + 3, 3) == 3);
    assert_string_equal(got, "onetwo");
    assert_status("fifo", S_IFIFO | 0600, geteuid());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(only_new_things_go_to_the_owner),
        SCRATCH_TEST(a_failed_write_keeps_the_old_file),
        SCRATCH_TEST(only_a_killed_writers_file_is_cleared_away),
        SCRATCH_TEST(own_links_are_followed),
        SCRATCH_TEST(another_users_links_and_pipes_are_refused),
        SCRATCH_TEST(pipes_are_written_into),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
