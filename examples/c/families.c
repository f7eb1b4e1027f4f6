/* One operation of each family through the C interface, on the CPU and on every GPU. It prints and checks each result.
 *
 *   cc -std=c99 families.c -lstrida -lm
 *
 * With --list it prints every operation instead.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strida/strida.h>
#include <string.h>

enum { MAX_ELEMENTS = 6 };

static void must(strida_status status) {
  if (status == STRIDA_OK) return;
  fprintf(stderr, "%s\n", strida_last_error());
  exit(EXIT_FAILURE);
}

/* Runs a call that has one result. */
static strida_array* run(const strida_context* context, const char* name, int input_count, const strida_value* inputs,
                         strida_call call) {
  strida_array* result = NULL;
  call.struct_size = sizeof call;
  call.name = name;
  call.inputs = inputs;
  call.input_count = input_count;
  must(strida_execute(context, &call, &result, 1));
  return result;
}

/* Prints an array, checks it and releases it. */
static void expect(const strida_context* context, const char* title, strida_array* array, int count,
                   const double* expected, double tolerance) {
  strida_array_info info = {.struct_size = sizeof info};
  double values[MAX_ELEMENTS];
  must(strida_array_describe(array, &info));
  must(strida_array_to_host(context, array, STRIDA_FLOAT64, values, sizeof values));
  must(strida_array_release(array));

  int is_right = info.size == count;
  printf("  %-34s %-8s", title, strida_dtype_name(info.dtype));
  for (int i = 0; i < info.size; ++i) {
    printf(" %.4g", values[i]);
    is_right = is_right && fabs(values[i] - expected[i]) <= tolerance;
  }
  puts(is_right ? "" : "  is wrong");
  if (!is_right) exit(EXIT_FAILURE);
}

static void show(const strida_context* context, const char* title, strida_array* array, int count,
                 const double* expected) {
  expect(context, title, array, count, expected, 1e-5);
}

static const int64_t axis_0 = 0;
static const int64_t axis_1 = 1;
static const strida_call plain = {0};
static const strida_call along_0 = {.axes = &axis_0, .axis_count = 1};
static const strida_call along_1 = {.axes = &axis_1, .axis_count = 1};

static strida_call with(strida_call call, const strida_value* parameters, int count) {
  call.parameters = parameters;
  call.parameter_count = count;
  return call;
}

static void maps(const strida_context* c, strida_value x, strida_value y, strida_value column) {
  const strida_value x_y[] = {x, y};
  const strida_value x_two[] = {x, strida_integer_value(2)};
  const strida_value x_column[] = {x, column};
  const strida_value column_x[] = {column, x};
  const strida_value slope = strida_named("negative_slope", strida_real_value(0.5));
  const strida_value as_int8 = strida_dtype_value(STRIDA_INT8);

  show(c, "pairwise", run(c, "add", 2, x_y, plain), 6, (double[]){2, 0, 4, 4, 4, -6});
  show(c, "pairwise, bool", run(c, "less", 2, x_y, plain), 6, (double[]){0, 1, 0, 0, 1, 1});
  show(c, "scalar", run(c, "pow", 2, x_two, plain), 6, (double[]){1, 4, 4, 16, 0, 36});
  show(c, "scalar, bool", run(c, "equal", 2, x_two, plain), 6, (double[]){0, 0, 1, 0, 0, 0});
  show(c, "broadcast", run(c, "multiply", 2, x_column, along_0), 6, (double[]){1, -2, 2, 12, 0, -18});
  show(c, "broadcast, small one first", run(c, "subtract", 2, column_x, along_0), 6, (double[]){0, 3, -1, -1, 3, 9});
  show(c, "broadcast, bool", run(c, "greater", 2, x_column, along_0), 6, (double[]){0, 0, 1, 1, 0, 0});
  show(c, "transform, same dtype", run(c, "abs", 1, &x, plain), 6, (double[]){1, 2, 2, 4, 0, 6});
  show(c, "transform, float", run(c, "sqrt", 1, &column, plain), 2, (double[]){1, sqrt(3)});
  show(c, "transform, strict", run(c, "nn.leaky_relu", 1, &x, with(plain, &slope, 1)), 6,
       (double[]){1, -1, 2, 4, 0, -3});
  show(c, "transform, bool", run(c, "is_negative", 1, &x, plain), 6, (double[]){0, 1, 0, 0, 0, 1});
  show(c, "transform, any dtype", run(c, "is_max", 1, &x, with(along_1, &as_int8, 1)), 6, (double[]){0, 0, 1, 1, 0, 0});
}

static void reductions(const strida_context* c, strida_value x, strida_value y) {
  const strida_value x_y[] = {x, y};
  const strida_value above_one[] = {strida_word_value("greater"), strida_integer_value(1)};
  const strida_value unbiased = strida_named("correction", strida_integer_value(1));
  const strida_value all_pairs = strida_named("all_pairs", strida_bool_value(1));

  show(c, "reduction, whole", run(c, "sum", 1, &x, plain), 1, (double[]){-1});
  show(c, "reduction, same dtype", run(c, "abs_max", 1, &x, along_0), 3, (double[]){4, 2, 6});
  show(c, "reduction, float", run(c, "linalg.vector_norm", 1, &x, along_1), 2, (double[]){3, sqrt(52)});
  show(c, "reduction, bool", run(c, "any_negative", 1, &x, along_0), 3, (double[]){0, 1, 1});
  show(c, "reduction, int64", run(c, "count_matches", 1, &x, with(plain, above_one, 2)), 1, (double[]){2});
  show(c, "index reduction", run(c, "argmin", 1, &x, along_1), 2, (double[]){1, 2});
  show(c, "summary statistic", run(c, "var", 1, &x, with(along_0, &unbiased, 1)), 3, (double[]){4.5, 2, 32});
  show(c, "pair reduction, whole", run(c, "vecdot", 2, x_y, plain), 1, (double[]){1});
  show(c, "pair reduction, along an axis", run(c, "distance.cityblock", 2, x_y, along_1), 2, (double[]){4, 14});
  show(c, "pair reduction, all pairs", run(c, "distance.cityblock", 2, x_y, with(along_1, &all_pairs, 1)), 4,
       (double[]){4, 9, 13, 14});
}

/* Releases `draws`, and checks their mean. The draws are never stored: they fuse into the reduction. */
static void show_mean(const strida_context* c, const char* title, strida_array* draws, double expected) {
  const strida_value input = strida_array_value(draws);
  strida_array* mean = run(c, "mean", 1, &input, plain);
  must(strida_array_release(draws));
  expect(c, title, mean, 1, &expected, 0.05);
}

static void draws(const strida_context* c) {
  strida_generator* generator = NULL;
  must(strida_generator_create(2024, &generator));
  const strida_call drawing = {.generator = generator};
  const strida_value size = strida_integer_value(20000);
  const strida_value quarter = strida_real_value(0.25);
  strida_array* ones = run(c, "ones", 0, NULL, with(plain, &size, 1));
  strida_array* zeros = run(c, "zeros", 0, NULL, with(plain, &size, 1));
  const strida_value inputs[] = {strida_array_value(ones), strida_array_value(zeros)};

  show_mean(c, "random, no input (mean)", run(c, "random.uniform", 0, NULL, with(drawing, &size, 1)), 0.5);
  show_mean(c, "random, one input (mean)", run(c, "random.normal", 1, inputs, drawing), 1);
  show_mean(c, "random, two inputs (mean)", run(c, "random.merge", 2, inputs, with(drawing, &quarter, 1)), 0.75);
  must(strida_array_release(ones));
  must(strida_array_release(zeros));
  must(strida_generator_release(generator));
}

/* An update in place by an id that was looked up beforehand, and a call that must fail. */
static void outputs(const strida_context* c, strida_array* x, strida_array* integers) {
  const strida_value inputs[] = {strida_array_value(x), strida_real_value(0.5)};
  strida_call call = {.struct_size = sizeof call, .inputs = inputs, .input_count = 2, .outputs = &x, .output_count = 1};
  must(strida_operation_find("multiply", &call.id));
  must(strida_execute(c, &call, NULL, 0));
  must(strida_array_retain(x));
  show(c, "in place, by id", x, 6, (double[]){0.5, -1, 1, 2, 0, -3});

  call.outputs = &integers;
  if (strida_execute(c, &call, NULL, 0) != STRIDA_ERROR_TYPE) exit(EXIT_FAILURE);
  printf("  %-34s %s\n", "an output of the wrong kind", strida_last_error());
}

static void run_families(strida_device_kind kind, int32_t index) {
  const int64_t shape[] = {2, 3};
  const float x_values[] = {1, -2, 2, 4, 0, -6};
  const float y_values[] = {1, 2, 2, 0, 4, 0};
  const int16_t column_values[] = {1, 3};
  strida_context* context = NULL;
  strida_array* arrays[3];
  must(strida_context_create(kind, index, NULL, 0, &context));
  must(strida_array_from_host(context, x_values, STRIDA_FLOAT32, 2, shape, NULL, &arrays[0]));
  must(strida_array_from_host(context, y_values, STRIDA_FLOAT32, 2, shape, NULL, &arrays[1]));
  must(strida_array_from_host(context, column_values, STRIDA_INT16, 1, shape, NULL, &arrays[2]));

  printf("%s %d\n", kind == STRIDA_CPU ? "CPU" : "GPU", (int)index);
  maps(context, strida_array_value(arrays[0]), strida_array_value(arrays[1]), strida_array_value(arrays[2]));
  reductions(context, strida_array_value(arrays[0]), strida_array_value(arrays[1]));
  draws(context);
  outputs(context, arrays[0], arrays[2]);
  for (int i = 0; i < 3; ++i) must(strida_array_release(arrays[i]));
  must(strida_context_release(context));
}

static void list_operations(void) {
  int64_t count = 0;
  must(strida_operation_count(&count));
  for (strida_operation_id id = 1; id <= count; ++id) {
    strida_operation_info info = {.struct_size = sizeof info};
    must(strida_operation_describe(id, &info));
    printf("%s\n    %s: %s\n", info.signature, info.family, info.doc);
  }
}

int main(int argc, char** argv) {
  if (argc > 1) {
    if (argc > 2 || strcmp(argv[1], "--list") != 0) {
      fprintf(stderr, "usage: %s [--list]\n", argv[0]);
      return EXIT_FAILURE;
    }
    list_operations();
    return EXIT_SUCCESS;
  }
  int32_t gpus = 0;
  must(strida_device_count(STRIDA_CUDA, &gpus));
  run_families(STRIDA_CPU, 0);
  for (int32_t index = 0; index < gpus; ++index) run_families(STRIDA_CUDA, index);
  return EXIT_SUCCESS;
}
