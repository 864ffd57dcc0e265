// What the rewritten kernels call. Every mutant is compiled in, and a number chooses one at run time.
#pragma once

#include <type_traits>

extern "C" {
// The chosen mutant, or -1.
inline int mutation_chosen = -1;
// Set for each mutant that would have computed or done something else, had it been chosen.
inline unsigned char mutation_exercised[MUTATION_COUNT];
}

namespace mutation {

template <typename T>
constexpr T Choose(int id, T original, T mutated) {
    if (__builtin_is_constant_evaluated() || original == mutated) return original;
    mutation_exercised[id] = 1;
    return id == mutation_chosen ? mutated : original;
}

constexpr bool Is(int id) { return Choose(id, false, true); }

// Mutant `id` is always true, and the next always false.
constexpr bool Force(int id, bool condition) {
    const bool raised = Choose(id, condition, true);
    const bool lowered = Choose(id + 1, condition, false);
    return condition ? lowered : raised;
}

// `a + b` becomes `a + Drop{id} + b`. The operator keeps its precedence, so the operands need not be parsed.
template <typename Marker, typename A>
struct Left {
    int id;
    A a;
};

#define MUTATION_INFIX(Marker, op, result)                      \
    template <typename A>                                       \
    constexpr Left<Marker, A> operator op(A a, Marker marker) { \
        return {marker.id, a};                                  \
    }                                                           \
    template <typename A, typename B>                           \
    constexpr auto operator op(Left<Marker, A> left, B b) {     \
        const auto [id, a] = left;                              \
        return result;                                          \
    }

// Leaves out the right operand.
struct Drop {
    int id;
};

template <typename Result, typename A>
constexpr Result Dropped(int id, Result original, A a) {
    if constexpr (std::is_convertible_v<A, Result>) return Choose<Result>(id, original, a);
    return original;
}

MUTATION_INFIX(Drop, +, Dropped(id, a + b, a))
MUTATION_INFIX(Drop, -, Dropped(id, a - b, a))
MUTATION_INFIX(Drop, *, Dropped(id, a* b, a))
MUTATION_INFIX(Drop, /, Dropped(id, a / b, a))
MUTATION_INFIX(Drop, %, Dropped(id, a % b, a))
MUTATION_INFIX(Drop, ^, Dropped(id, a ^ b, a))
MUTATION_INFIX(Drop, >>, Dropped(id, a >> b, a))
MUTATION_INFIX(Drop, <<, Dropped(id, a << b, a))

// Decides a comparison, as Force does.
struct Decide {
    int id;
};

MUTATION_INFIX(Decide, ==, Force(id, a == b))
MUTATION_INFIX(Decide, !=, Force(id, a != b))
MUTATION_INFIX(Decide, <, Force(id, a < b))
MUTATION_INFIX(Decide, <=, Force(id, a <= b))
MUTATION_INFIX(Decide, >, Force(id, a > b))
MUTATION_INFIX(Decide, >=, Force(id, a >= b))

// Moves a loop's bound by one, so that it ends early.
struct Early {
    int id;
};

MUTATION_INFIX(Early, <, Choose(id, a < b, a + 1 < b))
MUTATION_INFIX(Early, <=, Choose(id, a <= b, a < b))
MUTATION_INFIX(Early, >, Choose(id, a > b, a > b + 1))
MUTATION_INFIX(Early, >=, Choose(id, a >= b, a > b))

}  // namespace mutation
