#pragma once

// What the examples in the docs take as given. They are compiled, but not linked.

#include <tandem/tandem.hpp>

#include <iostream>
#include <optional>
#include <vector>

namespace context {

extern tandem::Runtime runtime;
extern tandem::Queue queue;
extern tandem::Index n, width, height;
extern tandem::Buffer<float> x, y, in, out, norm, state;
extern std::vector<float> factors;

struct Saxpy {
    float a;
    void operator()(tandem::Item<1>, tandem::View<const float>, tandem::View<float>) const;
};
struct Norm {
    void operator()(tandem::Item<1>, tandem::View<const float>, tandem::Reducer<float>) const;
};
struct Predict {
    void operator()(tandem::Item<1>, tandem::View<float>) const;
};
struct Correct : Predict {};

struct Node {
    int depth;
    Node left() const;
    Node right() const;
};
extern tandem::AppendList<Node> nodes;

// As BLAS and cuBLAS declare them.
// NOLINTBEGIN(readability-identifier-naming)
using cudaStream_t = struct CUstream_st*;
using cublasHandle_t = struct cublasContext*;
int cublasCreate(cublasHandle_t*);
int cublasDestroy(cublasHandle_t);
int cublasSetStream(cublasHandle_t, cudaStream_t);
int cublasSaxpy(cublasHandle_t, int, const float*, const float*, int, float*, int);
// NOLINTEND(readability-identifier-naming)
void cblas_saxpy(int, float, const float*, int, float*, int);

using Frame = tandem::Buffer<float>;
extern std::vector<Frame> frames;
extern int stage_count;
Frame read_frame(tandem::Runtime& runtime, int number);
Frame brighten(Frame frame, tandem::Queue& queue);
void print(const tandem::Outcome<float>& outcome);
void dispatch_cascade(tandem::Queue& queue, const Frame& frame, std::optional<int> cut);
struct KeepChanges {
    std::optional<float> operator()(Frame frame);
};

}  // namespace context
