// Arrays in binary files. `strida/_files.py` gives these functions NumPy's signatures.
#include "file_objects.hpp"
#include "parts.hpp"
#include "probing.hpp"
#include "sequences.hpp"
#include "strida/io.hpp"

namespace strida::python {
namespace {

using std::optional;

std::string encoded(const Call& call, nb::handle text) {
  if (!nb::isinstance<nb::str>(text)) reject(call.name, "a string", text);
  const auto bytes = nb::borrow<nb::bytes>(owned(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape")));
  return {bytes.c_str(), bytes.size()};
}

optional<MapMode> to_map_mode(const Call& call, nb::handle object) {
  if (object.is_none()) return std::nullopt;
  const std::string mode = to_text(call, object);
  if (mode == "r" || mode == "readonly") return MapMode::ReadOnly;
  if (mode == "r+" || mode == "readwrite") return MapMode::ReadWrite;
  if (mode == "c" || mode == "copyonwrite") return MapMode::CopyOnWrite;
  fail<ValueError>(call.name, "mmap_mode must be None, 'r', 'r+' or 'c', but got " + describe(object));
}

// What is not a Strida array has no reason to visit a GPU on its way to a file.
Array to_saved(const Call& call, nb::handle object) {
  return is_array(object) ? unbox(object) : to_array(call, object, {.device = Device::cpu()});
}

nb::list items_of(const Call& call, nb::handle mapping) {
  if (!has_attribute(mapping, "items")) reject(call.name, "a mapping", mapping);
  return nb::list(mapping.attr("items")());
}

NamedArrays to_named_arrays(const Call& call, const nb::list& items) {
  NamedArrays arrays;
  for (const nb::handle item : items) arrays.emplace_back(encoded(call, item[0]), to_saved(call, item[1]));
  return arrays;
}

Either load_file(nb::handle file, nb::handle mmap_mode, optional<Device> device, optional<std::int64_t> max_bytes) {
  const Call call{"load"};
  auto loaded = load_any(to_input(call, file),
                         {.device = device, .mmap_mode = to_map_mode(call, mmap_mode), .max_bytes = max_bytes});
  if (auto* array = std::get_if<Array>(&loaded)) return {owned(box(std::move(*array)))};
  return {nb::cast(std::get<Archive>(loaded), nb::rv_policy::copy)};
}

void define_archive(nb::module_& module) {
  nb::class_<Archive>(module, "_Archive", "An open file of named arrays.")
      .def("files",
           [](const Archive& archive) {
             nb::typed<nb::list, nb::str> names;
             for (const std::string& name : archive.files()) names.append(decoded(name));
             return names;
           })
      .def("metadata",
           [](const Archive& archive) {
             nb::typed<nb::dict, nb::str, nb::str> metadata;
             for (const auto& [key, value] : archive.metadata()) metadata[decoded(key)] = decoded(value);
             return metadata;
           })
      .def("contains",
           [](const Archive& archive, const nb::str& name) { return archive.contains(encoded({"load"}, name)); })
      .def("read", [](const Archive& archive, const nb::str& name) { return archive[encoded({"load"}, name)]; })
      .def("close", &Archive::close);
}

void define_saving(nb::module_& module) {
  define(
      module, "_save", "Writes a `.npy` file.",
      [](nb::handle file, nb::handle array) { save(to_output({"save"}, file), to_saved({"save"}, array)); },
      "file"_a.none(), "array"_a.none());
  define(
      module, "_savez", "Writes a `.npz` file from pairs of a name and an array.",
      [](nb::handle file, nb::handle items, bool compressed) {
        const Call call{compressed ? "savez_compressed" : "savez"};
        (compressed ? savez_compressed : savez)(to_output(call, file), to_named_arrays(call, nb::list(items)));
      },
      "file"_a.none(), "items"_a, "compressed"_a);
  define(
      module, "save_safetensors", "Writes a mapping of names to arrays, and one of strings, as a `.safetensors` file.",
      [](const Output& file, nb::handle arrays, nb::handle metadata) {
        const Call call{"save_safetensors"};
        SafetensorsOptions options;
        for (const nb::handle item : metadata.is_none() ? nb::list() : items_of(call, metadata)) {
          options.metadata[encoded(call, item[0])] = encoded(call, item[1]);
        }
        save_safetensors(file, to_named_arrays(call, items_of(call, arrays)), options);
      },
      "file"_a, "arrays"_a, "metadata"_a = nb::none());
}

void define_bare_elements(nb::module_& module) {
  define(
      module, "_fromfile", "Reads elements that have no header.",
      [](nb::handle file, DType dtype, std::int64_t count, std::int64_t offset, bool big_endian,
         optional<Device> device) {
        const std::endian order = big_endian ? std::endian::big : std::endian::little;
        return fromfile(to_input({"fromfile"}, file),
                        {.dtype = dtype, .count = count, .offset = offset, .byte_order = order, .device = device});
      },
      "file"_a.none(), "dtype"_a, "count"_a.none(), "offset"_a.none(), "big_endian"_a, "device"_a.none());
  define_method(
      "tofile", "Writes the elements in C order with no header: as bytes, or as text if there is a separator.",
      [](Held x, nb::handle file, const std::string& separator, const std::string& format) {
        const Call call{"tofile"};
        if (separator.empty()) return tofile(to_output(call, file), x.array());
        const Output output = to_output(call, file, Contents::Text);
        const nb::object text =
            nb::module_::import_("strida._files").attr("_as_text")(x.object, separator.c_str(), format.c_str());
        tofile(output, to_saved(call, text));
      },
      "file"_a, "sep"_a = "", "format"_a = "%s");
}

}  // namespace

void bind_files(nb::module_& module) {
  define_archive(module);
  define(module, "_load", "An array, or an open archive.", load_file, "file"_a.none(), "mmap_mode"_a.none(),
         "device"_a.none(), "max_bytes"_a.none());
  define_saving(module);
  define_bare_elements(module);
}

}  // namespace strida::python
