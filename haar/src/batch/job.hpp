#pragma once

#include "images/frames.hpp"
#include "offload/jpeg_offload.hpp"

#include <tandem/haar/batch_detector.hpp>
#include <tandem/queues/error.hpp>

#include <cstdint>
#include <exception>
#include <new>
#include <optional>
#include <string>

namespace tandem::haar {

/// One picture on its way through a batch. Each stage frees what the later ones do not need.
struct Job {
    PictureResult result{};
    /// Nothing for a picture that comes as pixels.
    std::optional<Frame> stored{};
    /// If it is being decoded elsewhere. `stored` is then kept, in case that fails.
    std::optional<JpegOffload::Claim> offloaded{};
    Image picture{};
    Image gray{};
    /// The caller's pixels, in place of `picture`.
    std::optional<ImageView> borrowed{};

    /// About the most memory that it takes on the way.
    std::int64_t cost_bytes = 0;
    /// What ends the stream when the job's turn comes, since it is not this picture's fault.
    std::exception_ptr fatal{};

    ImageView pixels() const { return borrowed.value_or(picture.view()); }
};

/// Runs `work`, and returns why it failed, or nothing. Wrong usage passes through, since every picture would meet it.
template <class Work>
std::string failure_of(const Work& work) {
    try {
        work();
        return {};
    } catch (const UsageError&) {
        throw;
    } catch (const Error& error) {
        return error.what();
    } catch (const std::bad_alloc&) {
        return "out of memory";
    }
}

}  // namespace tandem::haar
