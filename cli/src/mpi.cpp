// Every rank searches on its main thread. Rank 0 also deals, on another. An error of MPI itself ends the job.

#include "dealer.hpp"

#include <tandem/queues/error.hpp>

#include <mpi.h>
#include <nlohmann/json.hpp>

#include <chrono>
#include <cstdint>
#include <future>
#include <thread>

namespace tandem::cli {
namespace {

using Message = nlohmann::json;

enum Tag { to_dealer, from_dealer };
constexpr int dealing_rank = 0;

class Mpi {
public:
    Mpi() {
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Comm_size(MPI_COMM_WORLD, &ranks);
        allows_threads = provided == MPI_THREAD_MULTIPLE;
    }
    ~Mpi() { MPI_Finalize(); }
    Mpi(const Mpi&) = delete;
    Mpi& operator=(const Mpi&) = delete;

    int rank = 0;
    int ranks = 1;
    bool allows_threads = false;
};

// CBOR takes strings of any bytes.
void send(const Message& message, int rank, Tag tag) {
    const std::vector<std::uint8_t> bytes = Message::to_cbor(message);
    MPI_Send(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, rank, tag, MPI_COMM_WORLD);
}

/// With its sender. MPI's own wait would spin on a core that a search needs.
std::pair<Message, int> receive(Tag tag) {
    MPI_Status status;
    for (int has_come = 0; has_come == 0;) {
        MPI_Iprobe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &has_come, &status);
        if (has_come == 0) std::this_thread::sleep_for(std::chrono::microseconds{100});
    }
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    std::vector<std::uint8_t> bytes(size);
    MPI_Recv(bytes.data(), size, MPI_BYTE, status.MPI_SOURCE, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return {Message::from_cbor(bytes), status.MPI_SOURCE};
}

/// It also keeps every rank from drawing until all have listed their folders.
bool do_all_see(std::span<const haar::Input> inputs) {
    std::uint64_t hash = 0;
    for (const haar::Input& input : inputs) hash = hash * 31 + std::hash<std::string>{}(input.path);
    std::uint64_t extremes[] = {hash, ~hash};
    MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_UINT64_T, MPI_BOR, MPI_COMM_WORLD);
    return extremes[0] == ~extremes[1];
}

void play(const Search& search) {
    const auto next = []() -> std::optional<std::size_t> {
        send({{"kind", "request"}}, dealing_rank, to_dealer);
        const Message input = receive(from_dealer).first;
        return input.is_null() ? std::nullopt : std::optional{input.get<std::size_t>()};
    };
    const auto print = [](const Printout& one) {
        send({{"kind", "printout"}, {"parts", {one.input, one.is_frame, one.text, one.complaints, one.has_failed}}},
             dealing_rank, to_dealer);
    };
    Message farewell{{"kind", "farewell"}};
    try {
        search(next, print);
    } catch (const std::exception& error) {
        farewell["failure"] = error.what();
        farewell["is_usage"] = dynamic_cast<const UsageError*>(&error) != nullptr;
    }
    send(farewell, dealing_rank, to_dealer);
}

void answer(Dealer& dealer, const Message& message, int rank) {
    if (message["kind"] == "request") {
        const std::optional<std::size_t> input = dealer.deal(rank);
        send(input ? Message(*input) : Message(), rank, from_dealer);
    } else if (message["kind"] == "printout") {
        const Message& parts = message["parts"];
        dealer.take(rank, {parts[0], parts[1], parts[2], parts[3], parts[4]});
    } else if (!message.contains("failure")) {
        dealer.dismiss(rank);
    } else if (message["is_usage"]) {
        throw UsageError(message["failure"].get<std::string>());
    } else {
        throw Error(message["failure"].get<std::string>());
    }
}

void deal(Dealer dealer, int ranks) {
    std::exception_ptr failure;
    for (int playing = ranks; playing > 0;) {
        const auto [message, rank] = receive(to_dealer);
        if (message["kind"] == "farewell") --playing;
        try {
            answer(dealer, message, rank);
        } catch (const Error&) {
            if (!failure) failure = std::current_exception();
            dealer.stop();
        }
    }
    if (failure) std::rethrow_exception(failure);
}

}  // namespace

void search_on_all_ranks(std::span<const haar::Input> inputs, const Search& search, const Print& print) {
    const Mpi mpi;
    const bool deals = mpi.rank == dealing_rank;
    const char* obstacle = !mpi.allows_threads   ? "this MPI library does not allow several threads"
                           : !do_all_see(inputs) ? "the ranks do not all see the same files"
                                                 : nullptr;
    if (obstacle != nullptr && deals) throw Error(obstacle);
    if (obstacle != nullptr) return;
    std::future<void> dealing;
    if (deals) dealing = std::async(std::launch::async, deal, Dealer{inputs, mpi.ranks, print}, mpi.ranks);
    play(search);
    if (deals) dealing.get();
}

}  // namespace tandem::cli
