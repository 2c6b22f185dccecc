// Shared virtual memory.

#include "tests/layer/scenario.hpp"

namespace scenario {
namespace {

void fill_svm(const World& w, void* svm) {
  const int pattern = 1;
  must(clEnqueueSVMMemFill(w.queue, svm, &pattern, sizeof pattern, sizeof pattern, 0, nullptr, nullptr));
}

int* svm_words(const World& w) { return static_cast<int*>(clSVMAlloc(w.context, CL_MEM_READ_WRITE, bytes, 0)); }

}  // namespace

SCENARIO(svm_freed_under_a_kernel) {
  int* svm = svm_words(w);
  cl_kernel kernel = w.kernel();
  must(clSetKernelArgSVMPointer(kernel, 0, svm));
  w.launch(kernel);
  w.buggy ? dawdle(w) : must(clFinish(w.queue));
  BLAMED(clSVMFree(w.context, svm));
  must(clReleaseKernel(kernel));
}

SCENARIO(svm_freed_under_a_buffer) {
  int* svm = svm_words(w);
  cl_mem buffer = w.buffer(svm);
  if (!w.buggy) must(clReleaseMemObject(buffer));
  BLAMED(clSVMFree(w.context, svm));
  if (w.buggy) must(clReleaseMemObject(buffer));
}

SCENARIO(svm_used_after_its_free) {
  int* svm = svm_words(w);
  cl_kernel kernel = w.kernel();
  if (w.buggy) clSVMFree(w.context, svm);
  BLAMED(clSetKernelArgSVMPointer(kernel, 0, svm));
  if (!w.buggy) clSVMFree(w.context, svm);
  must(clReleaseKernel(kernel));
}

SCENARIO(svm_given_to_free) {
  int* svm = svm_words(w);
  BLAMED(w.buggy ? std::free(svm) : clSVMFree(w.context, svm));
}

SCENARIO(freed_svm_in_exec_info) {
  void* listed = svm_words(w);
  cl_mem buffer = w.buffer();
  cl_kernel kernel = w.kernel();
  must(clSetKernelArg(kernel, 0, sizeof buffer, static_cast<void*>(&buffer)));
  must(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof listed, static_cast<void*>(&listed)));
  if (w.buggy) clSVMFree(w.context, listed);
  BLAMED(clEnqueueNDRangeKernel(w.queue, kernel, 1, nullptr, &words, nullptr, 0, nullptr, nullptr));
  must(clFinish(w.queue));
  if (!w.buggy) clSVMFree(w.context, listed);
  must(clReleaseKernel(kernel));
  must(clReleaseMemObject(buffer));
}

SCENARIO(leaked_svm) {
  void* svm = BLAMED(clSVMAlloc(w.context, CL_MEM_READ_WRITE, bytes, 0));
  fill_svm(w, static_cast<int*>(svm) + 4);
  if (!w.buggy) must(clEnqueueSVMFree(w.queue, 1, &svm, nullptr, nullptr, 0, nullptr, nullptr));
}

SCENARIO(svm_freed_while_mapped) {
  int* svm = svm_words(w);
  must(clEnqueueSVMMap(w.queue, CL_TRUE, CL_MAP_WRITE, svm, bytes, 0, nullptr, nullptr));
  clSVMFree(w.context, svm);
}

SCENARIO(svm_used_while_its_free_is_held_back) {
  void* svm = svm_words(w);
  cl_command_queue other = w.second_queue();
  cl_event gate = w.gate();
  const int pattern = 1;
  if (w.buggy) must(clEnqueueSVMFree(other, 1, &svm, nullptr, nullptr, 1, &gate, nullptr));
  must(BLAMED(clEnqueueSVMMemFill(w.queue, svm, &pattern, sizeof pattern, bytes, 0, nullptr, nullptr)));
  must(clFinish(w.queue));
  if (!w.buggy) must(clEnqueueSVMFree(other, 1, &svm, nullptr, nullptr, 1, &gate, nullptr));
  must(clSetUserEventStatus(gate, CL_COMPLETE));
  must(clFinish(other));
  must(clReleaseEvent(gate));
  must(clReleaseCommandQueue(other));
}

SCENARIO(large_svm_wrapped_after_its_free) {
  void* svm = clSVMAlloc(w.context, CL_MEM_READ_WRITE, size_t{8} << 20, 0);
  if (w.buggy) clSVMFree(w.context, svm);
  must(clReleaseMemObject(BLAMED(clCreateBuffer(w.context, CL_MEM_USE_HOST_PTR, bytes, svm, nullptr))));
  if (!w.buggy) clSVMFree(w.context, svm);
}

SCENARIO(buffer_used_after_its_svm_was_freed) {
  void* svm = svm_words(w);
  cl_mem buffer = w.buffer(svm);
  int word = 0;
  // A wait list with a length and no events has the free refused.
  clEnqueueSVMFree(w.queue, 1, &svm, nullptr, nullptr, w.buggy ? 0 : 1, nullptr, nullptr);
  BLAMED(clEnqueueReadBuffer(w.queue, buffer, CL_TRUE, 0, sizeof word, &word, 0, nullptr, nullptr));
  must(clReleaseMemObject(buffer));
  if (!w.buggy) clSVMFree(w.context, svm);
}

SCENARIO(svm_in_place_of_a_buffer) {
  void* svm = svm_words(w);
  cl_kernel kernel = w.kernel();
  // The second parameter is a number, for which an address is as good as any.
  BLAMED(clSetKernelArg(kernel, w.buggy ? 0 : 1, sizeof svm, static_cast<const void*>(&svm)));
  must(clReleaseKernel(kernel));
  clSVMFree(w.context, svm);
}

}  // namespace scenario
