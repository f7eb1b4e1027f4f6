/* Strida's C interface, for C99 and for bindings in other languages. docs/c.md is its manual.
 *
 * Every release keeps the functions, constants and layouts of the releases before it.
 *
 * - A function that can fail returns a status, and then `strida_last_error` has the message. On failure it sets the
 *   handles that it would have made to NULL.
 * - Handles are opaque, and those of arrays, contexts and generators are counted. The caller owns one reference to each
 *   handle that it is given. Any thread may use or release one. Releasing NULL does nothing; any other use is an error.
 * - Every enumeration is an int32_t, every count is an int64_t, and no struct is passed by value. A pointer may be NULL
 *   where its count is zero. Strides count elements.
 * - A struct that starts with `struct_size` may gain members at its end. Zero the struct, and set that to its size.
 */
#ifndef STRIDA_STRIDA_H
#define STRIDA_STRIDA_H

/* NOLINTBEGIN(modernize-*): this is C */
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define STRIDA_C_API __attribute__((visibility("default")))
#else
#define STRIDA_C_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Versions and errors */

/* Goes up by one in each release that adds to this header. */
enum { STRIDA_ABI_VERSION = 1 };

/* The library's STRIDA_ABI_VERSION. A program can run if it is at least the one that the program was built with. */
STRIDA_C_API int32_t strida_abi_version(void);
/* The release, such as "0.1.0". */
STRIDA_C_API const char* strida_version(void);

/* Later releases may add statuses. Any but STRIDA_OK is a failure. */
typedef int32_t strida_status;
enum {
  STRIDA_OK = 0,
  STRIDA_ERROR_ARGUMENT = 1,  /* a null pointer, a handle of another type, or a bad constant, count or struct size */
  STRIDA_ERROR_NOT_FOUND = 2, /* no operation has that name or id */
  STRIDA_ERROR_TYPE = 3,      /* the arguments do not match the signature, or a dtype or a cast is not allowed */
  STRIDA_ERROR_VALUE = 4,     /* a shape or a value that the operation cannot use */
  STRIDA_ERROR_AXIS = 5,
  STRIDA_ERROR_INDEX = 6,
  STRIDA_ERROR_OVERFLOW = 7,       /* a number does not fit the dtype that it must take */
  STRIDA_ERROR_LINALG = 8,         /* a matrix is not square, say, or is singular */
  STRIDA_ERROR_DEVICE = 9,         /* a device is missing or has failed, or an array is not on the context's device */
  STRIDA_ERROR_OUT_OF_MEMORY = 10, /* every array is intact */
  STRIDA_ERROR_BUFFER = 11,        /* memory cannot be shared in the way that was asked */
  STRIDA_ERROR_OTHER = 12
};

/* The message of this thread's latest failure, or "". It stays valid until the thread's next failure. */
STRIDA_C_API const char* strida_last_error(void);

/* Element types */

typedef int32_t strida_dtype;
enum {
  STRIDA_BOOL = 1, /* one byte, which is 0 or 1 */
  STRIDA_INT8 = 2,
  STRIDA_INT16 = 3,
  STRIDA_INT32 = 4,
  STRIDA_INT64 = 5,
  STRIDA_UINT8 = 6,
  STRIDA_UINT16 = 7,
  STRIDA_UINT32 = 8,
  STRIDA_UINT64 = 9,
  STRIDA_FLOAT16 = 10,
  STRIDA_BFLOAT16 = 11,
  STRIDA_FLOAT32 = 12,
  STRIDA_FLOAT64 = 13,
  STRIDA_COMPLEX64 = 14,
  STRIDA_COMPLEX128 = 15
};

/* The bytes in one element, or 0 if `dtype` is not one. */
STRIDA_C_API int64_t strida_dtype_size(strida_dtype dtype);
/* NumPy's name, such as "float32", or NULL if `dtype` is not one. */
STRIDA_C_API const char* strida_dtype_name(strida_dtype dtype);

/* Contexts: a device, and on a GPU the stream that work goes to */

typedef int32_t strida_device_kind;
enum { STRIDA_CPU = 1, STRIDA_CUDA = 2 };

typedef struct strida_context strida_context;

enum { STRIDA_CONTEXT_NEW_STREAM = 1 };

/* How many devices of a kind can be used. Without CUDA's driver there are no GPUs, which is not an error. */
STRIDA_C_API strida_status strida_device_count(strida_device_kind kind, int32_t* count);

/* `stream` is the caller's cudaStream_t, which must outlive the context, or NULL for CUDA's legacy default stream.
 * With the flag STRIDA_CONTEXT_NEW_STREAM the context makes a stream of its own. For the CPU all three are zero. */
STRIDA_C_API strida_status strida_context_create(strida_device_kind kind, int32_t index, void* stream, uint32_t flags,
                                                 strida_context** context);
STRIDA_C_API strida_status strida_context_retain(strida_context* context);
STRIDA_C_API strida_status strida_context_release(strida_context* context);
/* Each of the three results may be NULL. */
STRIDA_C_API strida_status strida_context_describe(const strida_context* context, strida_device_kind* kind,
                                                   int32_t* index, void** stream);
/* Starts the context's deferred work, and waits for all its work. */
STRIDA_C_API strida_status strida_synchronize(const strida_context* context);

/* Arrays. A function that takes a context makes its arrays on that device, and needs those that it gets to be there. */

typedef struct strida_array strida_array;

STRIDA_C_API strida_status strida_array_retain(strida_array* array);
STRIDA_C_API strida_status strida_array_release(strida_array* array);

enum { STRIDA_READ_ONLY = 1 };

typedef struct strida_array_info {
  int64_t struct_size;
  strida_dtype dtype;
  strida_device_kind device_kind;
  int32_t device_index;
  uint32_t flags; /* STRIDA_READ_ONLY, or not */
  int64_t size;   /* the number of elements */
  int64_t ndim;
  const int64_t* shape; /* these two last as long as the handle */
  const int64_t* strides;
} strida_array_info;

STRIDA_C_API strida_status strida_array_describe(const strida_array* array, strida_array_info* info);

/* An array in C order whose elements have no particular value. The executor makes filled ones. */
STRIDA_C_API strida_status strida_array_empty(const strida_context* context, strida_dtype dtype, int64_t ndim,
                                              const int64_t* shape, strida_array** array);
/* A copy of host memory whose first element is at `data`. `strides` may be negative, and is NULL for C order. */
STRIDA_C_API strida_status strida_array_from_host(const strida_context* context, const void* data, strida_dtype dtype,
                                                  int64_t ndim, const int64_t* shape, const int64_t* strides,
                                                  strida_array** array);
/* Waits for the elements, and copies them to `data` in C order, converted to `dtype`. `bytes` is the room there. */
STRIDA_C_API strida_status strida_array_to_host(const strida_context* context, const strida_array* array,
                                                strida_dtype dtype, void* data, int64_t bytes);
/* A copy of `array` on the device of `target`. It follows the work that the stream of `context` has been given. */
STRIDA_C_API strida_status strida_array_to_device(const strida_context* context, const strida_array* array,
                                                  const strida_context* target, strida_array** copy);
/* Starts the work that puts these arrays in memory, in as few kernels as it can. It does not wait for a GPU. */
STRIDA_C_API strida_status strida_eval(const strida_context* context, strida_array* const* arrays, int64_t count);

/* Views, which share the elements of `array`. A negative axis counts from the end. */

/* Python's `start:stop:step` along one axis. Bounds are clipped, so INT64_MAX and INT64_MIN stand for open ends. */
STRIDA_C_API strida_status strida_array_slice(const strida_context* context, const strida_array* array, int64_t axis,
                                              int64_t start, int64_t stop, int64_t step, strida_array** view);
/* Axis `i` of the view is axis `axes[i]` of `array`. With NULL and 0, the axes are reversed. */
STRIDA_C_API strida_status strida_array_transpose(const strida_context* context, const strida_array* array,
                                                  int64_t ndim, const int64_t* axes, strida_array** view);
/* The elements in C order, in a shape of which one length may be -1. It is a copy if the strides allow no view. */
STRIDA_C_API strida_status strida_array_reshape(const strida_context* context, const strida_array* array, int64_t ndim,
                                                const int64_t* shape, strida_array** view);
/* A read-only view that repeats `array` to fill a shape. */
STRIDA_C_API strida_status strida_array_broadcast(const strida_context* context, const strida_array* array,
                                                  int64_t ndim, const int64_t* shape, strida_array** view);

/* Shared memory. Others may change it at any time, so an operation that reads it starts at its call. */

/* Called once, from any thread, when no array needs the memory. It must return normally. GPU work that uses the memory
 * may still be queued: on the caller's stream if the array was made on one, and otherwise on the default stream. */
typedef void (*strida_release_callback)(void* user_data);

/* An array over the caller's memory on the context's device, with no copy. `data` is the first element, aligned for
 * `dtype`, and `strides` is NULL for C order. `flags` may be STRIDA_READ_ONLY. `release` may be NULL, and is not called
 * if this fails. */
STRIDA_C_API strida_status strida_array_wrap(const strida_context* context, void* data, strida_dtype dtype,
                                             int64_t ndim, const int64_t* shape, const int64_t* strides, uint32_t flags,
                                             strida_release_callback release, void* user_data, strida_array** array);

typedef struct strida_export strida_export;

/* Gives the address of the first element, which stays valid until `strida_export_end`. The others follow the array's
 * strides, and on a GPU are ready in the order of the context's stream. `flags` may be STRIDA_READ_ONLY. */
STRIDA_C_API strida_status strida_export_begin(const strida_context* context, const strida_array* array, uint32_t flags,
                                               void** data, strida_export** exported);
/* Frees the handle. NULL is allowed. */
STRIDA_C_API strida_status strida_export_end(strida_export* exported);

typedef struct strida_borrow strida_borrow;

/* The caller's promise to leave a shared array's memory alone, so that operations on it are deferred and fused. */
STRIDA_C_API strida_status strida_borrow_begin(const strida_context* context, const strida_array* array,
                                               strida_borrow** borrow);
/* Starts whatever still depends on the memory, and frees the handle even if that fails. NULL is allowed. */
STRIDA_C_API strida_status strida_borrow_end(strida_borrow* borrow);

/* DLPack's own types, from version 1.0 on and before it. Tensors are ready in the order of the context's stream. */
struct DLManagedTensorVersioned;
struct DLManagedTensor;

/* The receiver calls the tensor's deleter once. */
STRIDA_C_API strida_status strida_array_to_dlpack(const strida_context* context, const strida_array* array,
                                                  struct DLManagedTensorVersioned** tensor);
/* The array calls the tensor's deleter. If this fails, the caller still owns the tensor. */
STRIDA_C_API strida_status strida_array_from_dlpack(const strida_context* context,
                                                    struct DLManagedTensorVersioned* tensor, strida_array** array);
/* The old form has no read-only flag, so a read-only array cannot be exported, and an imported one is read-only. */
STRIDA_C_API strida_status strida_array_to_legacy_dlpack(const strida_context* context, const strida_array* array,
                                                         struct DLManagedTensor** tensor);
STRIDA_C_API strida_status strida_array_from_legacy_dlpack(const strida_context* context,
                                                           struct DLManagedTensor* tensor, strida_array** array);

/* Random number generators. One serves every device, and a seed gives the values that it gives in C++ and Python. */

typedef struct strida_generator strida_generator;

STRIDA_C_API strida_status strida_generator_create(uint64_t seed, strida_generator** generator);
STRIDA_C_API strida_status strida_generator_retain(strida_generator* generator);
STRIDA_C_API strida_status strida_generator_release(strida_generator* generator);
/* Three words are all that a generator is. Every later release continues the same stream from them. */
STRIDA_C_API strida_status strida_generator_get_state(const strida_generator* generator, uint64_t state[3]);
STRIDA_C_API strida_status strida_generator_set_state(strida_generator* generator, const uint64_t state[3]);

/* The list of operations */

/* Ids run from 1 to the count, in the order of the names. They differ between releases, so store names. */
typedef int64_t strida_operation_id;

STRIDA_C_API strida_status strida_operation_count(int64_t* count);
STRIDA_C_API strida_status strida_operation_find(const char* name, strida_operation_id* id);

typedef int32_t strida_axes_use;
enum {
  STRIDA_AXES_NONE = 0,
  STRIDA_AXES_BROADCAST = 1, /* an input of lower rank lies along these axes of the input of highest rank */
  STRIDA_AXES_SET = 2,
  STRIDA_AXES_ONE = 3
};

enum { STRIDA_OPERATION_TAKES_GENERATOR = 1, STRIDA_OPERATION_VARIADIC = 2 /* the last input may be repeated */ };

/* Its texts last as long as the process. */
typedef struct strida_operation_info {
  int64_t struct_size;
  const char* name;
  const char* family; /* "elementwise", "reduction", "index_reduction", "statistic", "pair_reduction", "random" ... */
  const char* signature; /* for people to read */
  const char* doc;
  int64_t input_count; /* with the optional ones */
  int64_t parameter_count;
  int64_t result_count;
  strida_axes_use axes;
  uint32_t flags;
} strida_operation_info;

STRIDA_C_API strida_status strida_operation_describe(strida_operation_id id, strida_operation_info* info);

/* Which members of a value are read. */
typedef int32_t strida_value_kind;
enum {
  STRIDA_VALUE_NONE = 0,     /* asks for the default */
  STRIDA_VALUE_ARRAY = 1,    /* `pointer` is a strida_array */
  STRIDA_VALUE_BOOL = 2,     /* `integer` is 0 or 1 */
  STRIDA_VALUE_INTEGER = 3,  /* `integer` */
  STRIDA_VALUE_UNSIGNED = 4, /* `integer` has the bits of a uint64_t */
  STRIDA_VALUE_REAL = 5,     /* `real` */
  STRIDA_VALUE_COMPLEX = 6,  /* `real` and `imaginary` */
  STRIDA_VALUE_INTEGERS = 7, /* `pointer` points to int64_t values, and `integer` is their count */
  STRIDA_VALUE_DTYPE = 8,    /* `integer` is a strida_dtype */
  STRIDA_VALUE_WORD = 9      /* `pointer` is a null-terminated string */
};

/* An input or a parameter. A number takes the precision of the arrays that it meets, as in NumPy.
 * Values are passed in arrays, so this layout never changes. */
typedef struct strida_value {
  const char* name; /* a parameter's name, or NULL to go by position, as inputs always do */
  strida_value_kind kind;
  int32_t reserved; /* zero */
  int64_t integer;
  double real;
  double imaginary;
  const void* pointer;
} strida_value;

typedef int32_t strida_accepts;
enum {
  STRIDA_ACCEPTS_ARRAY = 1,
  STRIDA_ACCEPTS_OPERAND = 2, /* an array or a number */
  STRIDA_ACCEPTS_NUMBER = 3,
  STRIDA_ACCEPTS_BOOL = 4, /* a bool, or the integer 0 or 1 */
  STRIDA_ACCEPTS_INTEGER = 5,
  STRIDA_ACCEPTS_REAL = 6,     /* any number that is not complex */
  STRIDA_ACCEPTS_INTEGERS = 7, /* a list, or one integer */
  STRIDA_ACCEPTS_DTYPE = 8,
  STRIDA_ACCEPTS_WORD = 9 /* one of `words`, or its position among them */
};

typedef struct strida_argument_info {
  int64_t struct_size;
  const char* name;
  const char* words; /* separated by "|" */
  strida_accepts accepts;
  int32_t is_required;
  strida_value default_value; /* a number, or STRIDA_VALUE_NONE */
} strida_argument_info;

STRIDA_C_API strida_status strida_operation_input(strida_operation_id id, int64_t position, strida_argument_info* info);
STRIDA_C_API strida_status strida_operation_parameter(strida_operation_id id, int64_t position,
                                                      strida_argument_info* info);

/* The executor */

typedef struct strida_call {
  int64_t struct_size;
  const char* name; /* set this or `id`, and leave the other zero */
  strida_operation_id id;
  const strida_value* inputs;
  int64_t input_count;
  /* None, or for each result the array to write it to, or NULL. The result must cast to its dtype within its kind. */
  strida_array* const* outputs;
  int64_t output_count;
  /* NULL asks for the default, which for a reduction is every axis. Any other pointer with a count of 0 is no axis. */
  const int64_t* axes;
  int64_t axis_count;
  const strida_value* parameters;
  int64_t parameter_count;
  strida_generator* generator; /* for the family "random" alone */
} strida_call;

/* Runs one operation, and gives a new handle for each result. `result_count` is the operation's, or 0 if every result
 * has an output. A result with no output is deferred, and fuses with the calls that use it. */
STRIDA_C_API strida_status strida_execute(const strida_context* context, const strida_call* call,
                                          strida_array** results, int64_t result_count);

/* Counters for the whole process, over all devices. */
typedef struct strida_stats {
  int64_t struct_size;
  int64_t kernels_launched;
  int64_t kernels_compiled;
  int64_t bytes_in_use;
  int64_t peak_bytes;
} strida_stats;

STRIDA_C_API strida_status strida_get_stats(strida_stats* stats);

/* Shorthand for C. These are not in the library: other languages fill in the struct. */

static inline strida_value strida_value_of(strida_value_kind kind, int64_t integer, double real, const void* pointer) {
  const strida_value value = {NULL, kind, 0, integer, real, 0.0, pointer};
  return value;
}
static inline strida_value strida_array_value(const strida_array* array) {
  return strida_value_of(STRIDA_VALUE_ARRAY, 0, 0.0, array);
}
static inline strida_value strida_bool_value(int truth) {
  return strida_value_of(STRIDA_VALUE_BOOL, truth != 0, 0.0, NULL);
}
static inline strida_value strida_integer_value(int64_t integer) {
  return strida_value_of(STRIDA_VALUE_INTEGER, integer, 0.0, NULL);
}
static inline strida_value strida_real_value(double real) { return strida_value_of(STRIDA_VALUE_REAL, 0, real, NULL); }
static inline strida_value strida_integers_value(const int64_t* integers, int64_t count) {
  return strida_value_of(STRIDA_VALUE_INTEGERS, count, 0.0, integers);
}
static inline strida_value strida_dtype_value(strida_dtype dtype) {
  return strida_value_of(STRIDA_VALUE_DTYPE, dtype, 0.0, NULL);
}
static inline strida_value strida_word_value(const char* word) {
  return strida_value_of(STRIDA_VALUE_WORD, 0, 0.0, word);
}
static inline strida_value strida_named(const char* name, strida_value value) {
  value.name = name;
  return value;
}

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
