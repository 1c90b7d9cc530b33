#include "actor/engine/compiler.h"

#include <setjmp.h>
#include <sys/mman.h>

#include "actor/process/limits.h"

enum {
    SOURCE_MAX = 256 * 1024,
    ARENA_MAX = 8 * 1024 * 1024,
    CHUNK_SIZE = 128 * 1024,
    GRAIN = 16,
    FINE_MAX = 1024, /* up to here there is a size for each grain, and then for each power of two */
    SIZES = FINE_MAX / GRAIN + 16,
};

struct chunk {
    struct chunk *next;
    size_t size;
};

/* A block is a size_t with its capacity, and then that many bytes. */
static struct {
    struct chunk *chunks;
    char *next;
    size_t left, total;
    void *freed[SIZES];
    jmp_buf full;
} arena;

static JSContext *scratch;
static int64_t arrays_at_start;

/* Rounds `size` up, and gives the index of the blocks that are that large. */
static size_t size_index(size_t *size)
{
    if (*size <= FINE_MAX) {
        *size = (*size + GRAIN - 1) / GRAIN * GRAIN;
        return *size / GRAIN;
    }
    size_t index = FINE_MAX / GRAIN, rounded = FINE_MAX;
    for (; rounded < *size; index++)
        rounded *= 2;
    *size = rounded;
    return index;
}

/* QuickJS is not left to cope with a failed allocation: nothing in the arena is worth saving. */
static void arena_grow(size_t least)
{
    size_t size = sizeof(struct chunk) + least;
    size = size < CHUNK_SIZE ? CHUNK_SIZE : size;
    struct chunk *chunk = MAP_FAILED;
    if ((arena.total += size) <= ARENA_MAX)
        chunk = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
                     -1, 0);
    if (chunk == MAP_FAILED)
        longjmp(arena.full, 1);
    *chunk = (struct chunk){ arena.chunks, size };
    arena.chunks = chunk;
    arena.next = (char *)(chunk + 1);
    arena.left = size - sizeof *chunk;
}

static size_t arena_usable_size(const void *memory)
{
    return memory ? ((const size_t *)memory)[-1] : 0;
}

static void *arena_malloc(JSMallocState *state, size_t size)
{
    if (size > ARENA_MAX)
        longjmp(arena.full, 1);
    size += !size;
    void **list = &arena.freed[size_index(&size)], *memory = *list;
    if (memory) {
        *list = *(void **)memory;
        return memory;
    }
    size_t whole = sizeof(size_t) + size;
    if (arena.left < whole)
        arena_grow(whole);
    size_t *block = (size_t *)arena.next;
    arena.next += whole;
    arena.left -= whole;
    *block = size;
    return block + 1;
}

static void arena_free(JSMallocState *state, void *memory)
{
    if (!memory)
        return;
    size_t size = arena_usable_size(memory);
    void **list = &arena.freed[size_index(&size)];
    *(void **)memory = *list;
    *list = memory;
}

static void *arena_realloc(JSMallocState *state, void *old, size_t size)
{
    size_t before = arena_usable_size(old);
    if (size && size <= before)
        return old;
    void *memory = size ? arena_malloc(state, size) : NULL;
    if (memory && old)
        memcpy(memory, old, before);
    arena_free(state, old);
    return memory;
}

/* Compiling looks for what a module imports. The real context will too. */
static JSModuleDef *load_nothing(JSContext *context, const char *name, void *opaque)
{
    return JS_NewCModule(context, name, NULL);
}

/* A tagged template's strings are the only arrays that compiling makes. A copy is not frozen. */
static int64_t count_arrays(void)
{
    JSMemoryUsage usage;
    JS_ComputeMemoryUsage(JS_GetRuntime(scratch), &usage);
    return usage.array_count;
}

void compiler_init(void)
{
    static const JSMallocFunctions functions = { arena_malloc, arena_free, arena_realloc,
                                                 arena_usable_size };
    if (setjmp(arena.full)) {
        compiler_release();
        return;
    }
    JSRuntime *runtime = JS_NewRuntime2(&functions, NULL);
    JS_SetMaxStackSize(runtime, limits_stack_size() / 2);
    JS_SetModuleLoaderFunc(runtime, NULL, load_nothing, NULL);
    scratch = JS_NewContextRaw(runtime);
    JS_AddIntrinsicEval(scratch);
    JS_AddIntrinsicRegExpCompiler(scratch);
    arrays_at_start = count_arrays();
    arena.left = 0; /* a fresh page is cheaper for a child than its copy of a shared one */
}

void compiler_release(void)
{
    scratch = NULL;
    for (struct chunk *chunk; (chunk = arena.chunks);) {
        arena.chunks = chunk->next;
        munmap(chunk, chunk->size);
    }
}

static JSValue compile_in(JSContext *context, const char *name, struct span source)
{
    return JS_Eval(context, source.data, source.len, name,
                   JS_EVAL_TYPE_MODULE | JS_EVAL_FLAG_COMPILE_ONLY);
}

/* NULL if it cannot be done here, for any reason. */
static const uint8_t *compile_aside(const char *name, struct span source, size_t *size)
{
    if (!scratch || source.len > SOURCE_MAX)
        return NULL;
    if (setjmp(arena.full))
        return NULL;
    JSValue code = compile_in(scratch, name, source);
    if (JS_IsException(code) || count_arrays() != arrays_at_start)
        return NULL;
    return JS_WriteObject(scratch, size, code, JS_WRITE_OBJ_BYTECODE);
}

JSValue compiler_compile(const char *name, struct span source)
{
    size_t size;
    const uint8_t *bytecode = compile_aside(name, source, &size);
    if (!bytecode) { /* this is also how a syntax error comes to be thrown in the right context */
        compiler_release();
        return compile_in(js, name, source);
    }
    JSValue code = JS_ReadObject(js, bytecode, size, JS_READ_OBJ_BYTECODE);
    if (JS_IsException(code) || JS_ResolveModule(js, code) == 0)
        return code;
    JS_FreeValue(js, code);
    return JS_EXCEPTION;
}
