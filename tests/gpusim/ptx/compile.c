/* Compiles translated kernels with the system's C compiler, and keeps them in a cache folder.
 *
 * The key is a hash of the C text and the command, so it follows the kernel's PTX and the translator, and
 * a change to one kernel leaves the others cached. A lock file lets one process compile while the others
 * wait, and a rename publishes the result whole. */
#include "tests/gpusim/ptx/kernel.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

__asm__(".pushsection .rodata\n"
        "zk_ptx_prelude:\n"
        ".incbin \"" ZK_SIM_SOURCE_DIR "/ptx/thread.h\"\n"
        ".incbin \"" ZK_SIM_SOURCE_DIR "/ptx/semantics.h\"\n"
        ".byte 0\n"
        ".popsection");
extern const char zk_ptx_prelude[] __attribute__((visibility("hidden")));

/* Run by sh, with the path of the cache entry, less its extension, as $1. */
static const char command[] = "${GPUSIM_COMPILER:-cc} -O1 -w -pipe -fPIC -shared -fno-stack-protector "
                              "-o \"$1.new\" \"$1.c\" && mv \"$1.new\" \"$1.so\" && rm \"$1.c\"";

static void print_cache_folder(zk_sim_text *path)
{
    const char *own = getenv("GPUSIM_CACHE"), *dev = getenv("ZKRIG_DEV_CACHE");
    const char *xdg = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (own && *own)
        zk_sim_print(path, "%s/", own);
    else if (dev && *dev)
        zk_sim_print(path, "%s/gpusim/", dev);
    else if (xdg && *xdg)
        zk_sim_print(path, "%s/zkrig-dev/gpusim/", xdg);
    else if (home && *home)
        zk_sim_print(path, "%s/.cache/zkrig-dev/gpusim/", home);
    else
        zk_sim_die("HOME is not set; name a folder for translated kernels in GPUSIM_CACHE");
}

/* Makes the folders of a path. A failure shows when the file is opened. */
static void make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0755);
        *slash = '/';
    }
}

/* Two hashes of 64 bits, from different seeds, a word at a time. */
static void print_hash(zk_sim_text *path, const zk_sim_text *text)
{
    uint64_t hashes[] = {0, text->length};
    for (size_t done = 0; done < text->length; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, text->data + done, zk_min(sizeof word, text->length - done));
        for (size_t i = 0; i < ZK_COUNT_OF(hashes); i++)
            hashes[i] = zk_sim_random(&(uint64_t){hashes[i] ^ word});
    }
    zk_sim_print(path, "%016" PRIx64 "%016" PRIx64, hashes[0], hashes[1]);
}

static char *with_extension(const char *entry, const char *extension)
{
    zk_sim_text path = {0};
    zk_sim_print(&path, "%s.%s", entry, extension);
    return path.data;
}

/* The child inherits the lock, so that it holds even if this process is killed meanwhile. */
static void run_compiler(const char *entry, int lock)
{
    char *const arguments[] = {"sh", "-c", (char *)command, "sh", (char *)entry, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, lock, STDIN_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP); /* a Ctrl-C is for the program */
    pid_t child = 0;
    if (posix_spawn(&child, "/bin/sh", &actions, &attributes, arguments, environ) == 0)
        while (waitpid(child, NULL, 0) < 0 && errno == EINTR) continue;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
}

static void *build(const char *entry, const char *library_path, const zk_sim_text *source)
{
    char *lock_path = with_extension(entry, "lock"), *source_path = with_extension(entry, "c");
    make_folders(lock_path);
    int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    if (lock < 0) zk_sim_die("cannot create %s: %s; set GPUSIM_CACHE", lock_path, strerror(errno));
    while (flock(lock, LOCK_EX) < 0 && errno == EINTR) continue;
    void *library = dlopen(library_path, RTLD_NOW);
    if (!library) {
        unlink(source_path);
        zk_sim_append_file(source_path, source);
        run_compiler(entry, lock);
        library = dlopen(library_path, RTLD_NOW);
    }
    if (!library) zk_sim_die("cannot compile %s; install cc or set GPUSIM_COMPILER", source_path);
    close(lock);
    free(lock_path);
    free(source_path);
    return library;
}

static void *load(const zk_sim_text *source, const char *symbol)
{
    zk_sim_text entry = {0};
    print_cache_folder(&entry);
    print_hash(&entry, source);
    char *library_path = with_extension(entry.data, "so");
    void *library = dlopen(library_path, RTLD_NOW);
    if (!library) library = build(entry.data, library_path, source);
    void *code = dlsym(library, symbol);
    if (!code) zk_sim_die("%s is not a kernel; remove it", library_path);
    free(library_path);
    free(entry.data);
    return code;
}

static void translate_and_load(zk_ptx_kernel *kernel)
{
    const uint32_t count = kernel->routine_count;
    zk_sim_text *sources = zk_sim_alloc(count, sizeof *sources);
    for (uint32_t i = 0; i < count; i++) zk_sim_print(&sources[i], "// %s\n%s", command, zk_ptx_prelude);
    zk_ptx_translate(kernel, sources);
    if (!kernel->error.length) {
        kernel->pieces = zk_sim_alloc(count, sizeof *kernel->pieces);
        for (uint32_t i = 1; i < count; i++) kernel->pieces[i] = load(&sources[i], "zk_sim_pieces");
        kernel->code = (zk_sim_kernel_code *)load(&sources[0], "zk_sim_kernel");
    }
    for (uint32_t i = 0; i < count; i++) free(sources[i].data);
    free(sources);
}

void zk_ptx_compile(zk_ptx_kernel *kernel)
{
    pthread_mutex_lock(&kernel->compiling);
    if (!kernel->code && !kernel->error.length) translate_and_load(kernel);
    pthread_mutex_unlock(&kernel->compiling);
}
