#include "checks.h"
#include "kube/pod.h"
#include "kube/selection.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define OTHER_ID "ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"
#define UID "11111111-2222-3333-4444-55555555555a"
#define SLICE_UID "11111111_2222_3333_4444_55555555555a"
#define HASH "0123456789abcdef0123456789abcdef"

static void test_cgroup_paths(void **state)
{
    static const char *const cases[][4] = {
        /* path, container, pod, unit */
        {"/kubepods/burstable/pod" UID "/" ID, ID, UID, ""},
        {"/kubepods/pod" HASH "/" ID, ID, HASH, ""},
        {"/../../../besteffort/pod" UID "/crio-" ID, ID, UID, ""},
        {"/kubepods.slice/kubepods-pod" SLICE_UID ".slice/cri-containerd-" ID ".scope", ID, UID,
         ""},
        {"/kubepods-burstable-pod" SLICE_UID ".slice/crio-" ID ".scope/container", ID, UID, ""},
        {"/kubepods-burstable-pod" SLICE_UID ".slice/crio-conmon-" ID ".scope", "", UID, ""},
        {"/system.slice/containerd.service/kubepods-pod" SLICE_UID ".slice:cri-containerd:" ID, ID,
         UID, ""},
        {"/docker/" OTHER_ID "/kubelet/kubepods/pod" UID "/" ID, ID, UID, ""},
        {"/kubepods/pod" UID "/" ID "/docker/" OTHER_ID, ID, UID, ""},
        {"/docker/" ID, ID, "", ""},
        {"/system.slice/docker-" ID ".scope/system.slice/nginx.service", ID, "", ""},
        {"/machine.slice/libpod-" ID ".scope/container", ID, "", ""},
        {"/system.slice/nginx.service/workers", "", "", "nginx.service"},
        {"/user.slice/user@1000.service/app.slice/app-term.scope", "", "", "app-term.scope"},
        {"/tripod" UID "/a" ID, "", "", ""},
        {"", "", "", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct identity identity;
        identity_from_path(&identity, cases[i][0]);
        assert_string_equal(identity.container_id ?: "", cases[i][1]);
        assert_string_equal(identity.pod_uid ?: "", cases[i][2]);
        assert_string_equal(identity.unit ?: "", cases[i][3]);
        identity_clear(&identity);
    }
}

static struct pod *owned_pod(const char *name, const char *kind, const char *owner, json_t *labels)
{
    json_auto_t *object = json_pack(
        "{s{ss ss ss so s[{ss ss sb}]}}", "metadata", "uid", UID, "name", name, "namespace", "shop",
        "labels", labels, "ownerReferences", "kind", kind, "name", owner, "controller", *kind);
    return pod_parse(object);
}

static void test_workloads(void **state)
{
    static const char *const cases[][5] = {
        /* pod, owner's kind, owner, template hash, workload */
        {"web-6d4cf-x2", "ReplicaSet", "web-6d4cf", "6d4cf", "web"},
        {"web-v2-x2", "ReplicaSet", "web-v2", NULL, "web-v2"},
        {"db-0", "StatefulSet", "db", NULL, "db"},
        {"backup-29345678-x2", "Job", "backup-29345678", NULL, "backup"},
        {"migrate-12-x2", "Job", "migrate-12", NULL, "migrate-12"},
        {"etcd-node-1", "Node", "node-1", NULL, "etcd"},
        {"debug", "", "not-in-control", NULL, "debug"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct pod *pod = owned_pod(cases[i][0], cases[i][1], cases[i][2],
                                    json_pack("{ss*}", "pod-template-hash", cases[i][3]));
        assert_string_equal(pod->common.workload, cases[i][4]);
        pod_free(pod);
    }
}

static void test_label_selectors(void **state)
{
    static const struct {
        char *selector;
        bool matches;
    } cases[] = {
        {"app=web", true},        {" app == web , a.io/tier \n", true},
        {"app=Web", false},       {"app!=db,absent!=x", true},
        {"app!=web", false},      {"app in (db, web),!absent", true},
        {"!app", false},          {"app notin (db,web)", false},
        {"absent in (x)", false}, {"absent NotIn (x)", true},
        {"empty=", true},         {"app=", false},
    };
    struct pod *pod = owned_pod(
        "web", "", "", json_pack("{ss ss ss}", "app", "web", "a.io/tier", "1", "empty", ""));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct kube_config config = {.api = "in-cluster", .selector = cases[i].selector};
        struct pod_selection *selection = pod_selection_new(&config, NULL);
        assert_non_null(selection);
        assert_int_equal(pod_selection_accepts(selection, &pod->common), cases[i].matches);
        pod_selection_free(selection);
    }
    pod_free(pod);
    char *const wrong[] = {"app: web", "app in ()", "app in (a", "=web", "a=b=c", ","};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        assert_null(pod_selection_new(
            &(struct kube_config){.api = "in-cluster", .selector = wrong[i]}, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_cgroup_paths),
        cmocka_unit_test(test_workloads),
        cmocka_unit_test(test_label_selectors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
