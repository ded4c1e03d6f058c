# A kernel with a wrong signature must give one error, which names the parameter and both types, in a few lines.
file(WRITE wrong_kernel.cpp [[
#include <tandem/tandem.hpp>
struct Wrong { void operator()(tandem::Item<1>, tandem::View<float>) const {} };
void use(tandem::Queue& queue, tandem::Buffer<float>& data) { queue.dispatch(tandem::Grid{1}, Wrong{}, reads(data)); }
]])
list(TRANSFORM INCLUDES PREPEND -I)
execute_process(COMMAND "${CXX}" -std=c++20 -fsyntax-only ${INCLUDES} wrong_kernel.cpp ERROR_VARIABLE message)
string(REGEX MATCHALL "error:" errors "${message}")
string(REGEX MATCHALL "\n" lines "${message}")
list(LENGTH lines lines)
if(NOT errors STREQUAL "error:" OR lines GREATER 20 OR 
   NOT message MATCHES "Parameter = 2; KernelTakes = tandem::View<float>; AccessGives = tandem::View<const float>")
  message(FATAL_ERROR "The compiler said: ${message}")
endif()
