#include <tandem/tandem.h>

#include <support/devices.hpp>
#include <support/own_kernel_cache.hpp>

#include <gmock/gmock.h>

#include <numeric>
#include <vector>

namespace {

using testing::Each;
using testing::HasSubstr;

#define ASSERT_OK(call) ASSERT_EQ(call, TANDEM_OK) << tandem_message()
#define EXPECT_FAILURE(call, status, text) \
    EXPECT_EQ(call, status);               \
    EXPECT_THAT(tandem_message(), HasSubstr(text))

class CInterface : public testing::TestWithParam<std::string> {
protected:
    void SetUp() override {
        SKIP_WITHOUT_DEVICES(GetParam());
        ASSERT_OK(tandem_runtime_create(GetParam().c_str(), &runtime));
        ASSERT_OK(tandem_queue_create(runtime, &queue));
        ASSERT_OK(tandem_buffer_wrap(runtime, TANDEM_INT16, 2, extents, values.data(), &buffer));
    }

    /// In the order that is hardest on it.
    void TearDown() override {
        EXPECT_EQ(tandem_runtime_destroy(runtime), TANDEM_OK);
        tandem_queue_destroy(queue);
        tandem_buffer_destroy(buffer);
        tandem_kernel_destroy(kernel);
        tandem_event_destroy(event);
    }

    static constexpr std::int64_t extents[] = {100, 300};
    tandem::test::OwnKernelCache cache;
    std::vector<std::int16_t> values = std::vector<std::int16_t>(extents[0] * extents[1]);
    tandem_runtime* runtime = nullptr;
    tandem_queue* queue = nullptr;
    tandem_buffer* buffer = nullptr;
    tandem_kernel* kernel = nullptr;
    tandem_event* event = nullptr;
};

INSTANTIATE_TEST_SUITE_P(On, CInterface, testing::Values("cpu", "cpu,emulated", "cpu,gpu0"),
                         [](const auto& given) { return tandem::test::as_test_name(given.param); });

int add_place(const std::int64_t* first, const std::int64_t* last, void* const* arrays, void* /*context*/) {
    for (std::int64_t y = first[1]; y < last[1]; ++y) {
        for (std::int64_t x = first[0]; x < last[0]; ++x) {
            std::int16_t& element = static_cast<std::int16_t*>(arrays[0])[x + 100 * y];
            element = static_cast<std::int16_t>(element + x + 100 * y);
        }
    }
    return 0;
}

int return_context(void* const* /*arrays*/, void* context) {
    return *static_cast<int*>(context);
}

TEST_P(CInterface, OrdersKernelsOfBothKindsByTheirData) {
    tandem_kernel* function = nullptr;
    ASSERT_OK(tandem_kernel_from_function("add_place", add_place, nullptr, &function));
    ASSERT_OK(tandem_kernel_from_source(
        "add", "TANDEM_KERNEL void add(Item<2> at, View<short> to, int step, float times) { to[at] += step * times; }",
        &kernel));
    const tandem_argument arguments[] = {tandem_access(TANDEM_UPDATES, buffer, TANDEM_EACH), tandem_integer(-2),
                                         tandem_real(1.5)};
    for (tandem_kernel* next : {kernel, function, kernel})
        ASSERT_OK(tandem_dispatch(queue, next, 2, extents, next == kernel ? 3 : 1, arguments, nullptr));
    tandem_kernel_destroy(function);
    tandem_buffer_destroy(std::exchange(buffer, nullptr));

    std::vector<std::int16_t> expected(values.size());
    std::iota(expected.begin(), expected.end(), -6);
    EXPECT_EQ(values, expected);
}

TEST_P(CInterface, GivesAHostTaskTheWholeArrayOfABox) {
    const std::int64_t first[] = {5, 7}, last[] = {6, 8};
    const tandem_argument corner = tandem_box(TANDEM_WRITES, buffer, first, last);
    const auto mark = [](void* const* arrays, void* /*context*/) {
        return (static_cast<std::int16_t*>(arrays[0])[705] = 9) - 9;
    };
    ASSERT_OK(tandem_submit(queue, mark, nullptr, 1, &corner, nullptr));
    tandem_mapping* mapping = nullptr;
    void* elements = nullptr;
    ASSERT_OK(tandem_buffer_map(buffer, TANDEM_READS, &mapping, &elements));
    EXPECT_EQ(static_cast<std::int16_t*>(elements)[705], 9);
    tandem_mapping_destroy(mapping);
}

TEST_P(CInterface, SkipsWhatFollowsAFailure) {
    int bad = 7, good = 0;
    tandem_event* later = nullptr;
    ASSERT_OK(tandem_submit(queue, return_context, &bad, 0, nullptr, &event));
    const tandem_argument after = tandem_after(event);
    ASSERT_OK(tandem_submit(queue, return_context, &good, 1, &after, &later));
    EXPECT_FAILURE(tandem_event_wait(later), TANDEM_FAILED, "returned 7");
    EXPECT_FAILURE(tandem_event_wait(event), TANDEM_FAILED, "returned 7");
    tandem_event_destroy(later);
    ASSERT_OK(tandem_queue_wait(queue));
}

TEST_P(CInterface, CancelsATaskThatAMappingHoldsBack) {
    tandem_mapping* mapping = nullptr;
    void* elements = nullptr;
    ASSERT_OK(tandem_buffer_map(buffer, TANDEM_WRITES, &mapping, &elements));
    int bad = 1;
    const tandem_argument all = tandem_access(TANDEM_READS, buffer, TANDEM_WHOLE);
    ASSERT_OK(tandem_submit(queue, return_context, &bad, 1, &all, &event));
    EXPECT_EQ(tandem_event_is_ready(event), 0);
    EXPECT_EQ(tandem_event_cancel(event), 1);
    tandem_mapping_destroy(mapping);
    EXPECT_EQ(tandem_event_wait(event), TANDEM_CANCELLED);
    EXPECT_EQ(tandem_event_is_ready(event), 1);
}

TEST_P(CInterface, NamesWhatIsWrongWithACall) {
    tandem_runtime* no_runtime = nullptr;
    tandem_buffer* no_buffer = nullptr;
    const std::int64_t negative = -1, too_wide[] = {101, 300};
    EXPECT_FAILURE(tandem_runtime_create("abacus", &no_runtime), TANDEM_USAGE_ERROR, "abacus");
    EXPECT_FAILURE(tandem_queue_wait(nullptr), TANDEM_USAGE_ERROR, "'queue' is null");
    EXPECT_FAILURE(tandem_buffer_create(runtime, TANDEM_FLOAT, 4, extents, &no_buffer), TANDEM_USAGE_ERROR, "not 4");
    EXPECT_FAILURE(tandem_buffer_create(runtime, TANDEM_FLOAT, 1, &negative, &no_buffer), TANDEM_USAGE_ERROR,
                   "negative");
    EXPECT_FAILURE(tandem_buffer_wrap(runtime, TANDEM_FLOAT, 1, extents, nullptr, &no_buffer), TANDEM_USAGE_ERROR,
                   "null");
    EXPECT_EQ(no_runtime, nullptr);
    EXPECT_EQ(no_buffer, nullptr);

    ASSERT_OK(tandem_kernel_from_function("add_place", add_place, nullptr, &kernel));
    const auto dispatch = [&](const std::int64_t* grid, tandem_argument argument) {
        return tandem_dispatch(queue, kernel, 2, grid, 1, &argument, &event);
    };
    EXPECT_FAILURE(dispatch(extents, {}), TANDEM_USAGE_ERROR, "argument 1 has not been set");
    EXPECT_FAILURE(dispatch(extents, tandem_real(1)), TANDEM_USAGE_ERROR, "only a kernel from source");
    EXPECT_FAILURE(dispatch(extents, tandem_halo(nullptr, 1)), TANDEM_USAGE_ERROR, "'buffer' is null");
    EXPECT_FAILURE(dispatch(too_wide, tandem_access(TANDEM_UPDATES, buffer, TANDEM_EACH)), TANDEM_USAGE_ERROR,
                   "refused");
    EXPECT_EQ(event, nullptr);
    EXPECT_THAT(values, Each(0));
}

}  // namespace
