// Finds a kernel. python/ascendstep/project/build.py describes the folder of a built project.
#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "acl/failure.h"
#include "aclnn/opdev/op_errno.h"
#include "aclnn/project.h"

namespace ascendstep {
namespace {

// Empty unless `link` is a symbolic link to a file.
std::string Target(const std::string& link) {
    const std::unique_ptr<char, void (*)(void*)> path(realpath(link.c_str(), nullptr), std::free);
    return path ? path.get() : "";
}

// Returns what the program wrote to stderr.
std::string RunProgram(std::vector<std::string> command) {
    const std::unique_ptr<FILE, int (*)(FILE*)> errors(std::tmpfile(), std::fclose);
    if (!errors) return Text("no temporary file can be made: ", std::strerror(errno));
    std::vector<char*> words;
    for (std::string& word : command) words.push_back(word.data());
    words.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(errors.get()), STDERR_FILENO);
    pid_t child;
    const int error = posix_spawn(&child, words[0], &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error) return Text(command[0], ": ", std::strerror(error));
    while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
    }
    std::string text(16384, '\0');
    std::rewind(errors.get());
    text.resize(std::fread(text.data(), 1, text.size(), errors.get()));
    return text;
}

}  // namespace

void* OpenLibrary(const std::string& file) {
    void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library) Fail(ACLNN_ERR_INNER_FIND_KERNEL_ERROR, dlerror());
    return library;
}

Kernel FindKernel(const Operator& op, size_t combination, uint64_t tilingKey) {
    const std::string& folder = op.project->folder;
    if (folder.empty()) return op.kernel;
    const std::string& type = op.definition->type;
    const std::string link = Text(folder, "/kernels/", type, "-", combination, "-", tilingKey, ".so");
    if (Target(link).empty()) {
        const std::string errors = RunProgram({folder + "/build_kernel", type, Text(combination), Text(tilingKey)});
        if (Target(link).empty()) Fail(ACLNN_ERR_INNER_FIND_KERNEL_ERROR, errors);
    }
    // The target's name changes with its contents, so an edited kernel is a new library to dlopen.
    const void* kernel = dlsym(OpenLibrary(Target(link)), "ascendstepKernel");
    return Required(static_cast<const Kernel*>(kernel), "the kernel's entry", ACLNN_ERR_INNER_FIND_KERNEL_ERROR);
}

}  // namespace ascendstep
