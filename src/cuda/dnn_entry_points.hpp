// The functions and constants of cuDNN 9's graph interface that Strida uses. A test compares them with the headers.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cuda/entry_points.hpp"

namespace strida::cuda {

// clang-format off
#define STRIDA_CUDNN_ENTRY_POINTS(ENTRY)                                                                              \
  ENTRY(cuda_version, cudnnGetCudartVersion, std::size_t())                                                           \
  ENTRY(create, cudnnCreate, Status(Handle*))                                                                         \
  ENTRY(property, cudnnGetProperty, Status(int, int*))                                                                \
  ENTRY(set_stream, cudnnSetStream, Status(Handle, Handle))                                                           \
  ENTRY(error_text, cudnnGetErrorString, const char*(Status))                                                         \
  ENTRY(last_error_text, cudnnGetLastErrorString, void(char*, std::size_t))                                           \
  ENTRY(create_descriptor, cudnnBackendCreateDescriptor, Status(int, Handle*))                                        \
  ENTRY(destroy_descriptor, cudnnBackendDestroyDescriptor, Status(Handle))                                            \
  ENTRY(set_attribute, cudnnBackendSetAttribute, Status(Handle, int, int, std::int64_t, const void*))                 \
  ENTRY(get_attribute, cudnnBackendGetAttribute, Status(Handle, int, int, std::int64_t, std::int64_t*, void*))        \
  ENTRY(finalize, cudnnBackendFinalize, Status(Handle))                                                               \
  ENTRY(execute, cudnnBackendExecute, Status(Handle, Handle, Handle))

// Each row is CONSTANT(our name, NVIDIA's, the value).
#define STRIDA_CUDNN_CONSTANTS(CONSTANT)                                                                              \
  CONSTANT(status_not_supported, CUDNN_STATUS_NOT_SUPPORTED, 3000)                                                    \
  CONSTANT(status_out_of_memory, CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED, 4004)                          \
  CONSTANT(data_float32, CUDNN_DATA_FLOAT, 0)                                                                         \
  CONSTANT(data_float64, CUDNN_DATA_DOUBLE, 1)                                                                        \
  CONSTANT(data_float16, CUDNN_DATA_HALF, 2)                                                                          \
  CONSTANT(data_bfloat16, CUDNN_DATA_BFLOAT16, 9)                                                                     \
  CONSTANT(cross_correlation, CUDNN_CROSS_CORRELATION, 1)                                                             \
  CONSTANT(mode_instant, CUDNN_HEUR_MODE_INSTANT, 0)                                                                  \
  CONSTANT(mode_fallback, CUDNN_HEUR_MODE_FALLBACK, 2)                                                                \
  CONSTANT(note_tensor_core, CUDNN_NUMERICAL_NOTE_TENSOR_CORE, 0)                                                     \
  CONSTANT(note_narrows_inputs, CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS, 1)                                          \
  CONSTANT(note_narrows_sums, CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION, 2)                                    \
  CONSTANT(note_nondeterministic, CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC, 4)                                           \
  CONSTANT(type_handle, CUDNN_TYPE_HANDLE, 0)                                                                         \
  CONSTANT(type_data_type, CUDNN_TYPE_DATA_TYPE, 1)                                                                   \
  CONSTANT(type_int64, CUDNN_TYPE_INT64, 3)                                                                           \
  CONSTANT(type_float, CUDNN_TYPE_FLOAT, 4)                                                                           \
  CONSTANT(type_double, CUDNN_TYPE_DOUBLE, 5)                                                                         \
  CONSTANT(type_pointer, CUDNN_TYPE_VOID_PTR, 6)                                                                      \
  CONSTANT(type_convolution_mode, CUDNN_TYPE_CONVOLUTION_MODE, 7)                                                     \
  CONSTANT(type_heuristics_mode, CUDNN_TYPE_HEUR_MODE, 8)                                                             \
  CONSTANT(type_note, CUDNN_TYPE_NUMERICAL_NOTE, 11)                                                                  \
  CONSTANT(type_descriptor, CUDNN_TYPE_BACKEND_DESCRIPTOR, 15)                                                        \
  CONSTANT(kind_convolution, CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR, 1)                                                 \
  CONSTANT(kind_engine, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 2)                                                           \
  CONSTANT(kind_configuration, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, 3)                                                 \
  CONSTANT(kind_heuristics, CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR, 4)                                                   \
  CONSTANT(kind_plan, CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR, 5)                                                     \
  CONSTANT(kind_forward, CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR, 10)                                  \
  CONSTANT(kind_backward_filter, CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR, 11)                  \
  CONSTANT(kind_backward_data, CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR, 12)                      \
  CONSTANT(kind_graph, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR, 15)                                                   \
  CONSTANT(kind_pack, CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR, 16)                                                      \
  CONSTANT(kind_tensor, CUDNN_BACKEND_TENSOR_DESCRIPTOR, 17)                                                          \
  CONSTANT(convolution_sum_type, CUDNN_ATTR_CONVOLUTION_COMP_TYPE, 100)                                               \
  CONSTANT(convolution_mode, CUDNN_ATTR_CONVOLUTION_CONV_MODE, 101)                                                   \
  CONSTANT(convolution_dilations, CUDNN_ATTR_CONVOLUTION_DILATIONS, 102)                                              \
  CONSTANT(convolution_strides, CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, 103)                                           \
  CONSTANT(convolution_padding_after, CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, 104)                                      \
  CONSTANT(convolution_padding_before, CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, 105)                                      \
  CONSTANT(convolution_rank, CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, 106)                                                \
  CONSTANT(heuristics_mode, CUDNN_ATTR_ENGINEHEUR_MODE, 200)                                                          \
  CONSTANT(heuristics_graph, CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, 201)                                              \
  CONSTANT(heuristics_results, CUDNN_ATTR_ENGINEHEUR_RESULTS, 202)                                                    \
  CONSTANT(configuration_engine, CUDNN_ATTR_ENGINECFG_ENGINE, 300)                                                    \
  CONSTANT(engine_notes, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, 1303)                                                      \
  CONSTANT(plan_handle, CUDNN_ATTR_EXECUTION_PLAN_HANDLE, 400)                                                        \
  CONSTANT(plan_configuration, CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, 401)                                          \
  CONSTANT(plan_workspace, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, 402)                                             \
  CONSTANT(forward_alpha, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, 700)                                        \
  CONSTANT(forward_beta, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA, 701)                                          \
  CONSTANT(forward_convolution, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, 702)                              \
  CONSTANT(forward_image, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, 704)                                            \
  CONSTANT(forward_weight, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, 703)                                           \
  CONSTANT(forward_output, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, 705)                                           \
  CONSTANT(backward_data_alpha, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA, 706)                                 \
  CONSTANT(backward_data_beta, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA, 707)                                   \
  CONSTANT(backward_data_convolution, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC, 708)                       \
  CONSTANT(backward_data_image, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX, 710)                                    \
  CONSTANT(backward_data_weight, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W, 709)                                    \
  CONSTANT(backward_data_output, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY, 711)                                   \
  CONSTANT(backward_filter_alpha, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA, 712)                             \
  CONSTANT(backward_filter_beta, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA, 713)                               \
  CONSTANT(backward_filter_convolution, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC, 714)                   \
  CONSTANT(backward_filter_image, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X, 716)                                 \
  CONSTANT(backward_filter_weight, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW, 715)                               \
  CONSTANT(backward_filter_output, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY, 717)                               \
  CONSTANT(graph_handle, CUDNN_ATTR_OPERATIONGRAPH_HANDLE, 800)                                                       \
  CONSTANT(graph_operations, CUDNN_ATTR_OPERATIONGRAPH_OPS, 801)                                                      \
  CONSTANT(tensor_alignment, CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, 900)                                                   \
  CONSTANT(tensor_data_type, CUDNN_ATTR_TENSOR_DATA_TYPE, 901)                                                        \
  CONSTANT(tensor_shape, CUDNN_ATTR_TENSOR_DIMENSIONS, 902)                                                           \
  CONSTANT(tensor_strides, CUDNN_ATTR_TENSOR_STRIDES, 903)                                                            \
  CONSTANT(tensor_id, CUDNN_ATTR_TENSOR_UNIQUE_ID, 906)                                                               \
  CONSTANT(pack_ids, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, 1000)                                                        \
  CONSTANT(pack_pointers, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, 1001)                                                \
  CONSTANT(pack_workspace, CUDNN_ATTR_VARIANT_PACK_WORKSPACE, 1003)
// clang-format on

namespace dnn {
#define STRIDA_DEFINE_CONSTANT(name, symbol, value) inline constexpr int name = value;
STRIDA_CUDNN_CONSTANTS(STRIDA_DEFINE_CONSTANT)
#undef STRIDA_DEFINE_CONSTANT
}  // namespace dnn

struct CudnnApi {
  STRIDA_CUDNN_ENTRY_POINTS(STRIDA_DECLARE_ENTRY_POINT)
};

/// Loads cuDNN on first use. A DeviceError says how to get it.
const CudnnApi& cudnn();

}  // namespace strida::cuda
