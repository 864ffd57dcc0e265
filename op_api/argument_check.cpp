#include "argument_check.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdio>

#include "elementwise/work_split.h"

namespace ascendstep {
namespace {

constexpr size_t kMaxDimensions = 8;
// Leaves room to count a tensor's bits in 64-bit integers.
constexpr int64_t kMaxElements = int64_t{1} << 56;

using std::to_string;

std::string NumberText(double value) {
    char text[32];
    std::snprintf(text, sizeof(text), "%.15g", value);
    return text;
}

std::string Alternatives(ArgumentCheck::Dtypes dtypes) {
    std::string text;
    size_t left = dtypes.size();
    for (const aclDataType dtype : dtypes) {
        --left;
        text += DtypeName(dtype) + (left > 1 ? ", " : left == 1 ? " or " : "");
    }
    return text;
}

// The labels that CANN's executor reads as ND. It finds no kernel for others, even NDHWC.
bool IsPlain(aclFormat format) {
    return format == ACL_FORMAT_ND || format == ACL_FORMAT_NCL || format == ACL_FORMAT_NCHW ||
           format == ACL_FORMAT_NHWC || format == ACL_FORMAT_NCDHW;
}

// The product of the lengths, or -1 if one is negative or the product too large.
template <typename Lengths>
int64_t CountElements(size_t rank, const Lengths& lengths) {
    int64_t product = 1;
    bool empty = false;
    for (size_t i = 0; i < rank; ++i) {
        if (lengths[i] < 0 || lengths[i] > kMaxElements / product) return -1;
        empty |= lengths[i] == 0;
        product *= std::max<int64_t>(lengths[i], 1);
    }
    return empty ? 0 : product;
}

bool HaveOneShape(const aclTensor* a, const aclTensor* b) { return a->GetViewShape() == b->GetViewShape(); }

}  // namespace

void ArgumentCheck::Refuse(const std::string& message) const { throw BadArgument{ACLNN_ERR_PARAM_INVALID, message}; }

void ArgumentCheck::Present(const char* name, const void* pointer, const char* when) const {
    if (pointer != nullptr) return;
    throw BadArgument{ACLNN_ERR_PARAM_NULLPTR, std::string(name) + " is null, but is required" + when};
}

void ArgumentCheck::ItemsPresent(const TensorArgument& operand) const {
    if (!operand.IsList()) return;
    if (operand.Size() == 0 || operand.Size() > kMaxListLength) {
        Refuse(operand.Name() + " has " + to_string(operand.Size()) + " tensors, but must have 1 to " +
               to_string(kMaxListLength));
    }
    for (size_t i = 0; i < operand.Size(); ++i) {
        if (operand[i] == nullptr) Present(operand.Name(i).c_str(), nullptr);
    }
}

void ArgumentCheck::Layout(const TensorArgument& operand, Access access) {
    for (size_t i = 0; i < operand.Size(); ++i) {
        const aclTensor* tensor = operand[i];
        const op::Shape& shape = tensor->GetViewShape();
        if (shape.GetDimNum() > kMaxDimensions) {
            Refuse(operand.Name(i) + " has " + to_string(shape.GetDimNum()) + " dimensions, but may have at most 8");
        }
        const int64_t elements = CountElements(shape.GetDimNum(), shape);
        if (elements < 0) {
            Refuse(operand.Name(i) + " has shape " + ShapeText(tensor) + ", but must have 0 to 2^56 elements");
        }
        const auto format = static_cast<aclFormat>(tensor->GetStorageFormat());
        if (!IsPlain(format)) {
            Refuse(operand.Name(i) + " has the format " + to_string(format) + ", but must be ND");
        }
        if (elements == 0) continue;

        WithinStorage(operand, i);
        for (size_t d = 0; d < shape.GetDimNum() && access != Access::kRead; ++d) {
            if (shape.GetDim(d) > 1 && tensor->GetViewStrides()[d] == 0) {
                Refuse(operand.Name(i) + " has a zero stride, but an output's elements must be distinct");
            }
        }
        const bool dense = IsDense(tensor);
        if (!dense && access == Access::kWrite) Refuse(operand.Name(i) + " is strided, but must be contiguous");

        // A null address is for planning alone: a repeatable executor is given one later.
        const auto storage = reinterpret_cast<uintptr_t>(tensor->GetStorageAddr());
        const int64_t width = DtypeBytes(DtypeOf(tensor));
        if (storage % width != 0) {
            Refuse(operand.Name(i) + " is misaligned: its address must be a multiple of " + to_string(width));
        }
        if (dense && storage != 0) {
            const uintptr_t begin = storage + tensor->GetViewOffset() * width;
            extents_.push_back({begin, begin + elements * width, access != Access::kRead, &operand, i});
        }
    }
}

void ArgumentCheck::WithinStorage(const TensorArgument& operand, size_t index) const {
    const aclTensor* tensor = operand[index];
    const op::Shape& shape = tensor->GetViewShape();
    int64_t last = tensor->GetViewOffset();
    bool valid = last >= 0 && tensor->GetViewStrides().size() == shape.GetDimNum();
    for (size_t d = 0; valid && d < shape.GetDimNum(); ++d) {
        int64_t reach = 0;
        valid = !__builtin_mul_overflow(shape.GetDim(d) - 1, tensor->GetViewStrides()[d], &reach) && reach >= 0 &&
                !__builtin_add_overflow(last, reach, &last);
    }
    if (!valid || last >= kMaxElements) {
        Refuse(operand.Name(index) + " has a negative or impossibly large stride or offset");
    }
    // A caller may leave the storage's shape out.
    const op::Shape& storage = tensor->GetStorageShape();
    if (storage.GetDimNum() != 0 && last >= storage.GetShapeSize()) {
        Refuse(operand.Name(index) + " reaches element " + to_string(last) + " of a storage of " +
               to_string(storage.GetShapeSize()));
    }
}

void ArgumentCheck::Dtype(const TensorArgument& operand, Dtypes allowed) const {
    for (size_t i = 0; i < operand.Size(); ++i) {
        const aclDataType dtype = DtypeOf(operand[i]);
        if (std::find(allowed.begin(), allowed.end(), dtype) != allowed.end()) continue;
        Refuse(operand.Name(i) + " is " + DtypeName(dtype) + ", but must be " + Alternatives(allowed));
    }
}

void ArgumentCheck::SameDtype(const TensorArgument& operand, const TensorArgument& leader) const {
    const aclDataType expected = DtypeOf(leader[0]);
    for (size_t i = 0; i < operand.Size(); ++i) {
        if (DtypeOf(operand[i]) == expected) continue;
        const bool paired = &operand != &leader && i < leader.Size();
        Refuse(operand.Name(i) + " is " + DtypeName(DtypeOf(operand[i])) + ", but must be " + DtypeName(expected) +
               " like " + leader.Name(paired ? i : 0));
    }
}

void ArgumentCheck::SameDtypeOrFloat32(const TensorArgument& operand, const TensorArgument& leader) const {
    SameDtype(operand, !operand.IsAbsent() && DtypeOf(operand[0]) == ACL_FLOAT ? operand : leader);
}

void ArgumentCheck::SameShape(const TensorArgument& operand, const TensorArgument& model) const {
    if (operand.IsList()) OnePer(operand, model);
    for (size_t i = 0; i < operand.Size(); ++i) {
        if (HaveOneShape(operand[i], model[i])) continue;
        Refuse(operand.Name(i) + " has shape " + ShapeText(operand[i]) + ", but must have shape " +
               ShapeText(model[i]) + " like " + model.Name(i));
    }
}

void ArgumentCheck::Elements(const TensorArgument& operand, int64_t elements) const {
    for (size_t i = 0; i < operand.Size(); ++i) {
        if (ElementsOf(operand[i]) == elements) continue;
        Refuse(operand.Name(i) + " has " + to_string(ElementsOf(operand[i])) + " elements, but must have " +
               to_string(elements));
    }
}

void ArgumentCheck::OnePer(const TensorArgument& operand, const TensorArgument& list) const {
    if (operand.IsAbsent()) return;
    OnePer(operand.Name().c_str(), operand.IsList() ? operand.Size() : ElementsOf(operand[0]), list);
}

void ArgumentCheck::OnePer(const char* name, uint64_t length, const TensorArgument& list) const {
    if (length == list.Size()) return;
    Refuse(std::string(name) + " has " + to_string(length) + " items, but must have " + to_string(list.Size()) +
           ", one for each of " + list.Name());
}

void ArgumentCheck::PerGroupOf(const TensorArgument& operand, const TensorArgument& model) const {
    if (operand.IsList()) OnePer(operand, model);
    for (size_t i = 0; i < operand.Size(); ++i) {
        const int64_t groups = (ElementsOf(model[i]) + kGroupLength - 1) / kGroupLength;
        if (ElementsOf(operand[i]) == groups) continue;
        Refuse(operand.Name(i) + " has " + to_string(ElementsOf(operand[i])) + " elements, but must have " +
               to_string(groups) + ", one for each 64 of " + model.Name(i));
    }
}

void ArgumentCheck::MaskOf(const TensorArgument& mask, Access access, const char* maskedName,
                           int64_t maskedElements) const {
    const int64_t needed = (maskedElements + 127) / 128 * 16;
    const int64_t given = ElementsOf(mask[0]);
    if (given == needed || (given > needed && access == Access::kRead)) return;
    Refuse(mask.Name() + " has " + to_string(given) + " bytes, but must have " +
           (access == Access::kRead ? "at least " : "") + to_string(needed) + " for the " + to_string(maskedElements) +
           " elements of " + maskedName);
}

void ArgumentCheck::NoOverlap() {
    std::sort(extents_.begin(), extents_.end(), [](const Extent& a, const Extent& b) { return a.begin < b.begin; });
    for (auto a = extents_.begin(); a != extents_.end(); ++a) {
        for (auto b = a + 1; b != extents_.end() && b->begin < a->end; ++b) {
            if (!a->written && !b->written) continue;
            // An input that is the very same tensor as an output is safe: each tile is read before it is written.
            const bool same = a->begin == b->begin && a->end == b->end && a->index == b->index &&
                              HaveOneShape((*a->operand)[a->index], (*b->operand)[b->index]);
            if (same && a->written != b->written) continue;
            Refuse(a->operand->Name(a->index) + " and " + b->operand->Name(b->index) +
                   " overlap, but an output must have memory of its own");
        }
    }
}

int64_t ArgumentCheck::Shape(const char* name, const aclIntArray* shape) const {
    if (shape->Size() > kMaxDimensions) {
        Refuse(std::string(name) + " has " + to_string(shape->Size()) + " dimensions, but may have at most 8");
    }
    const int64_t elements = CountElements(shape->Size(), *shape);
    if (elements < 0) Refuse(std::string(name) + " must have no negative length, and at most 2^56 elements");
    return elements;
}

void ArgumentCheck::Within(const char* name, double value, double low, double high) const {
    if (value >= low && value <= high) return;
    Refuse(std::string(name) + " is " + NumberText(value) + ", but must be in [" + NumberText(low) + ", " +
           NumberText(high) + "]");
}

void ArgumentCheck::Finite(const char* name, double value) const {
    if (std::fabs(value) <= FLT_MAX) return;
    Refuse(std::string(name) + " is " + NumberText(value) + ", but must be finite in float32");
}

void ArgumentCheck::Finite(const char* name, const aclFloatArray* values) const {
    for (uint64_t i = 0; i < values->Size(); ++i) {
        if (!std::isfinite((*values)[i])) Finite((std::string(name) + "[" + to_string(i) + "]").c_str(), (*values)[i]);
    }
}

void ArgumentCheck::OneOf(const char* name, aclDataType dtype, Dtypes allowed) const {
    if (std::find(allowed.begin(), allowed.end(), dtype) != allowed.end()) return;
    Refuse(std::string(name) + " is " + DtypeName(dtype) + ", but must be " + Alternatives(allowed));
}

}  // namespace ascendstep
