#include <tandem/devices/misuse.hpp>

namespace tandem::detail {

const bool gpus_report_misuse = TANDEM_HIP;

void raise_misuse(Violation::Kind kind, Index asked, Index limit) {
    raise(misuse(kind, asked, limit));
}

std::string describe_misuse(const Violation& violation) {
    const std::string asked = std::to_string(violation.element[0].first);
    const std::string limit = std::to_string(violation.footprint.box[0].last);
    switch (violation.kind) {
        case Violation::Kind::out_of_scratch:
            return "a workgroup took " + asked + " bytes of scratch memory, but its grid declared " + limit;
        case Violation::Kind::partial_warp:
            return "for_each_full_warp needs a workgroup of whole warps, but it has " + asked +
                   " items and a warp has " + limit;
        case Violation::Kind::no_such_view: return "there is no view " + asked + " in a list of " + limit;
        default: return {};
    }
}

}  // namespace tandem::detail
