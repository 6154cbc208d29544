/* HotSpot 17 and later, through VMStructs. bpf/runtimes/hotspot_step.h walks its frames. */
#include "runtime/hotspot/hotspot.h"

#include "binary/machine.h"
#include "runtime/hotspot/structs.h"

#define OLDEST_VERSION 17
#define STUB_NAME_MAX 128

static struct script_category interpreted = {"Java", "Interpreter"};
static struct script_category stubs = {"Java", "Stub"};

struct lookup {
    struct target *target;
    GHashTable *structs;
    const char *missing;
};

static bool has(const struct lookup *lookup, const char *name)
{
    return g_hash_table_contains(lookup->structs, name);
}

static uint64_t optional(const struct lookup *lookup, const char *name)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(lookup->structs, name));
}

static uint64_t get(struct lookup *lookup, const char *name)
{
    lookup->missing = has(lookup, name) ? lookup->missing : name;
    return optional(lookup, name);
}

static uint64_t either(struct lookup *lookup, const char *name, const char *other)
{
    return get(lookup, has(lookup, name) ? name : other);
}

static uint64_t field(struct lookup *lookup, uint64_t object, const char *name)
{
    return target_pointer(lookup->target, object + get(lookup, name));
}

static void find_heaps(struct lookup *lookup, struct hotspot_layout *layout)
{
    uint64_t heaps = field(lookup, 0, "CodeCache::_heaps");
    uint32_t count = field(lookup, heaps, "GrowableArrayBase::_len");
    uint64_t list = field(lookup, heaps, "GrowableArray<int>::_data");
    for (uint64_t i = 0; i < MIN(count, HOTSPOT_HEAPS_MAX); i++) {
        uint64_t heap = target_pointer(lookup->target, list + 8 * i);
        uint64_t memory = heap + get(lookup, "CodeHeap::_memory");
        uint64_t start = field(lookup, memory, "VirtualSpace::_low_boundary");
        layout->heaps[i] = (struct hotspot_heap){
            start, field(lookup, memory, "VirtualSpace::_high_boundary") - start,
            field(lookup, heap + get(lookup, "CodeHeap::_segmap"), "VirtualSpace::_low_boundary")};
        layout->segment_bits = field(lookup, heap, "CodeHeap::_log2_segment_size");
    }
}

static struct hotspot_layout find_layout(struct lookup *lookup)
{
    /* The interpreter is made last: once it is there, so are the heaps. */
    uint64_t interpreter =
        field(lookup, field(lookup, 0, "AbstractInterpreter::_code"), "StubQueue::_stub_buffer");
    uint64_t low = field(lookup, 0, "CodeCache::_low_bound");
    struct hotspot_layout layout = {
        .code_start = low,
        .code_size = field(lookup, 0, "CodeCache::_high_bound") - low,
        .interpreter = interpreter,
        .block_header_size = get(lookup, "HeapBlock"),
        .blob_size = get(lookup, "CodeBlob::_size"),
        .blob_header_size = get(lookup, "CodeBlob::_header_size"),
        .blob_name = get(lookup, "CodeBlob::_name"),
        .blob_frame_size = get(lookup, "CodeBlob::_frame_size"),
        .blob_frame_complete = get(lookup, "CodeBlob::_frame_complete_offset"),
        .blob_code = either(lookup, "CodeBlob::_code_begin", "CodeBlob::_code_offset"),
        .blob_code_is_offset = !has(lookup, "CodeBlob::_code_begin"),
        .nmethod_size = MIN(get(lookup, "nmethod"), WORK_BYTES),
        .nmethod_compile_id = get(lookup, "nmethod::_compile_id"),
        .method_constant = get(lookup, "Method::_constMethod"),
        .constant_size = get(lookup, "ConstMethod"),
        .constant_pool = get(lookup, "ConstMethod::_constants"),
        .constant_name = get(lookup, "ConstMethod::_name_index"),
        .constant_code_size = get(lookup, "ConstMethod::_code_size"),
        .pool_holder = get(lookup, "ConstantPool::_pool_holder"),
        .class_name = get(lookup, "Klass::_name"),
    };
    find_heaps(lookup, &layout);
    return layout;
}

static struct hotspot_offsets find_offsets(struct lookup *lookup)
{
    return (struct hotspot_offsets){
        .major_version = field(lookup, 0, "Abstract_VM_Version::_vm_major_version"),
        .constant_total_size = get(lookup, "ConstMethod::_constMethod_size"),
        .constant_flags = either(lookup, "ConstMethod::_flags", "ConstMethod::_flags._flags"),
        .pool_size = get(lookup, "ConstantPool"),
        .pool_source = get(lookup, "ConstantPool::_source_file_name_index"),
        .symbol_length = get(lookup, "Symbol::_length"),
        .symbol_body = get(lookup, "Symbol::_body"),
        .method = either(lookup, "CompiledMethod::_method", "nmethod::_method"),
        .places = get(lookup, "nmethod::_scopes_pcs_offset"),
        .places_end = optional(lookup, "nmethod::_dependencies_offset"),
        .scopes =
            either(lookup, "CompiledMethod::_scopes_data_begin", "nmethod::_scopes_data_offset"),
        .metadata = optional(lookup, "nmethod::_metadata_offset"),
        .immutable_data = optional(lookup, "nmethod::_immutable_data"),
        .mutable_data = optional(lookup, "CodeBlob::_mutable_data"),
        .relocation_size = optional(lookup, "CodeBlob::_relocation_size"),
        .place_size = (uint32_t)get(lookup, "PcDesc") ?: 1,
        .place_offset = get(lookup, "PcDesc::_pc_offset"),
        .place_scope = get(lookup, "PcDesc::_scope_decode_offset"),
    };
}

static void *study(const struct runtime_file *file, GError **error)
{
    if (NATIVE_MACHINE == EM_X86_64)
        return binary_find_exports(file->reader, file->binary, structs_symbols,
                                   structs_symbol_count, EXPORTS_DYNAMIC);
    fail(error, "cprof reads its frames only on x86-64");
    return NULL;
}

static void *attach(struct target *target, const void *studied, uint64_t bias, GError **error)
{
    g_autoptr(GHashTable) structs = structs_read(target, studied, bias);
    struct lookup lookup = {target, structs};
    struct hotspot jvm = {target, find_layout(&lookup), find_offsets(&lookup)};
    /* It is still starting, or it ended while it was being read. */
    if (!jvm.layout.interpreter || !jvm.at.major_version || !has(&lookup, "PcDesc"))
        return NULL;
    if (jvm.at.major_version < OLDEST_VERSION)
        fail(error, "cprof reads %d and later, and this is %u", OLDEST_VERSION,
             jvm.at.major_version);
    else if (lookup.missing)
        fail(error, "version %u does not describe %s", jvm.at.major_version, lookup.missing);
    if (*error)
        return NULL;
    memo_init(&jvm.memo);
    target_publish(target, RUNTIME_HOTSPOT, &jvm.layout, sizeof jvm.layout);
    return g_memdup2(&jvm, sizeof jvm);
}

static void detach(void *jvm)
{
    memo_clear(&((struct hotspot *)jvm)->memo);
    g_free(jvm);
}

static enum walk_end step(void *state, struct cursor *cursor, struct stack_memory *memory,
                          struct frame_note *note)
{
    struct hotspot *jvm = state;
    struct runtime_work work;
    memory->target = jvm->target;
    enum walk_end end = hotspot_step(cursor, memory, &jvm->layout, &work);
    *note = work.note;
    return end;
}

static struct script_function *read_stub(struct hotspot *jvm, const struct frame_note *note)
{
    struct script_function *stub = memo_function(&jvm->memo, note->key);
    g_autofree char *name = stub ? NULL : target_string(jvm->target, note->words[0], STUB_NAME_MAX);
    if (!name)
        return stub;
    stub = memo_add_function(&jvm->memo, note->key, script_function_new(name, NULL, 0));
    stub->is_stub = true;
    return stub;
}

static const struct site *find_site(struct hotspot *jvm, const struct frame_note *note,
                                    struct site *read)
{
    read->count = 0;
    if (note->kind == HOTSPOT_STUB) {
        site_push(read, read_stub(jvm, note), 0, &stubs);
    } else if (note->kind == HOTSPOT_INTERPRETED) {
        struct script_function *method = hotspot_method(jvm, note->words[0], note->key);
        site_push(read, method, method ? script_function_line(method, note->offset) : 0,
                  &interpreted);
    } else {
        uint64_t key = key_mix(note->key, note->words[1]);
        const struct site *site = memo_site(&jvm->memo, key);
        if (site || hotspot_read_compiled(jvm, note, read))
            return site ?: memo_add_site(&jvm->memo, key, read);
        /* The code is gone, but its method may be known from another address in it. */
        return memo_site(&jvm->memo, note->key) ?: read;
    }
    return read;
}

static void add_frames(void *state, struct runtime_stack *stack)
{
    struct hotspot *jvm = state;
    memo_trim(&jvm->memo);
    for (const struct frame_note *note = stack->notes; note < stack->notes + stack->note_count;
         note++) {
        uint32_t native = runtime_stack_find(stack, note->sp);
        if (note->runtime != RUNTIME_HOTSPOT || native == stack->frame_count ||
            stack->frames[native].sp != note->sp)
            continue;
        struct site read;
        site_add_frames(find_site(jvm, note, &read), stack, native, SCRIPT_REPLACES_NATIVE);
    }
}

const struct runtime hotspot_runtime = {
    .name = "HotSpot",
    .mark = "gHotSpotVMStructs",
    .library = "libjvm",
    .study = study,
    .attach = attach,
    .detach = detach,
    .step = step,
    .add_frames = add_frames,
};
