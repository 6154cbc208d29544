/* From a task's descriptor to its file, and on to that file's path. */
#pragma once

#include "bpf/kernel.bpf.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct inode {
    unsigned short i_mode;
};

struct qstr {
    const unsigned char *name;
};

struct dentry {
    struct dentry *d_parent;
    struct qstr d_name;
};

struct vfsmount {
    struct dentry *mnt_root;
};

struct mount {
    struct mount *mnt_parent;
    struct dentry *mnt_mountpoint;
    struct vfsmount mnt;
};

struct path {
    struct vfsmount *mnt;
    struct dentry *dentry;
};

struct file {
    struct path f_path;
    struct inode *f_inode;
    void *private_data;
};

struct fdtable {
    unsigned int max_fds;
    struct file **fd;
};

struct files_struct {
    struct fdtable *fdt;
};

struct fs_struct {
    struct path root;
};

#pragma clang attribute pop

/* NULL for a descriptor that is not open. */
static __always_inline struct file *task_file(struct task_struct *task, __u32 fd)
{
    struct fdtable *table = BPF_CORE_READ(task, files, fdt);
    struct file *file = NULL;
    if (fd < BPF_CORE_READ(table, max_fds))
        bpf_probe_read_kernel(&file, sizeof file, BPF_CORE_READ(table, fd) + fd);
    return file;
}

static __always_inline __u16 file_mode(struct file *file)
{
    return BPF_CORE_READ(file, f_inode, i_mode);
}

struct path_walk {
    struct vfsmount *mount;
    struct dentry *entry;
    struct dentry *root;
};

static __always_inline struct path_walk path_walk_begin(struct task_struct *task, struct file *file)
{
    return (struct path_walk){BPF_CORE_READ(file, f_path.mnt), BPF_CORE_READ(file, f_path.dentry),
                              BPF_CORE_READ(task, fs, root.dentry)};
}

/* Steps towards the root, and is false there. `name` is NULL for the step out of a mount. */
static __always_inline bool path_walk_step(struct path_walk *walk, const void **name)
{
    struct dentry *entry = walk->entry;
    struct vfsmount *inner = walk->mount;
    *name = NULL;
    if (entry == walk->root)
        return false;
    if (entry != BPF_CORE_READ(inner, mnt_root)) {
        *name = BPF_CORE_READ(entry, d_name.name);
        walk->entry = BPF_CORE_READ(entry, d_parent);
        /* A file that never had a path is its own parent. */
        walk->root = walk->entry == entry ? entry : walk->root;
        return true;
    }
    __u64 offset = bpf_core_field_offset(struct mount, mnt);
    struct mount *mount = (void *)inner - offset;
    struct mount *parent = BPF_CORE_READ(mount, mnt_parent);
    walk->entry = BPF_CORE_READ(mount, mnt_mountpoint);
    walk->mount = (void *)parent + offset;
    return parent != mount;
}
