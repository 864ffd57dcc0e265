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
#include "acl/handles.h"
#include "aclnn/opdev/op_errno.h"
#include "aclnn/project.h"

namespace ascendstep {
namespace {

constexpr int kNoKernel = ACLNN_ERR_INNER_FIND_KERNEL_ERROR;

// Runs a build's script, which prints the library's path or else the error. That error is returned, to be kept: it
// would come again. Any other is thrown.
std::variant<Kernel, std::string> BuildKernel(std::vector<std::string> command) {
    const std::unique_ptr<FILE, int (*)(FILE*)> output(std::tmpfile(), std::fclose);
    if (!output) Fail(kNoKernel, "no temporary file can be made: ", std::strerror(errno));
    std::vector<char*> words;
    for (std::string& word : command) words.push_back(word.data());
    words.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(output.get()), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(output.get()), STDERR_FILENO);
    pid_t child;
    const int error = posix_spawn(&child, words[0], &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error) Fail(kNoKernel, command[0], ": ", std::strerror(error), "; build or bind the project again");
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    std::string text(16384, '\0');
    std::rewind(output.get());
    text.resize(std::fread(text.data(), 1, text.size(), output.get()));
    if (WIFSIGNALED(status)) Fail(kNoKernel, "the kernel's build was stopped by signal ", WTERMSIG(status));
    if (status != 0) return text;
    return Required(static_cast<const Kernel*>(dlsym(OpenLibrary(text), "ascendstepKernel")), "its entry", kNoKernel);
}

}  // namespace

void* OpenLibrary(const std::string& file) {
    void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library) Fail(kNoKernel, dlerror());
    return library;
}

Kernel FindKernel(const Operator& op, size_t combination, uint64_t tilingKey) {
    const Project& project = *op.project;
    if (project.folder.empty()) return op.kernel;
    const std::vector<std::string> command = {project.folder + "/build_kernel", op.definition->type,
                                              std::to_string(combination), std::to_string(tilingKey)};
    std::optional<std::variant<Kernel, std::string>> built;
    {
        const auto lock = LockTables();
        if (const auto found = project.kernels.find(command); found != project.kernels.end()) built = found->second;
    }
    if (!built) {
        built = BuildKernel(command);
        const auto lock = LockTables();
        project.kernels[command] = *built;
    }
    if (const std::string* error = std::get_if<std::string>(&*built)) Fail(kNoKernel, *error);
    return std::get<Kernel>(*built);
}

void ForgetKernels(const Project& project) {
    const auto lock = LockTables();
    project.kernels.clear();
}

}  // namespace ascendstep
