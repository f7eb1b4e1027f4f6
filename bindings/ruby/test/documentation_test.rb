# frozen_string_literal: true

require "pathname"
require_relative "test_helper"

# The signatures and the manual say what the code does.
class DocumentationTest < Test::Unit::TestCase
  INTERNAL = %i[
    adopt element_type flat_values marked_axes namespace number overwrite receives? to_native to_operand unflagged wrap
    wrap_result writable_native
  ].freeze
  EXAMPLES = Pathname(__dir__).join("../../..").glob("{README,docs/**/*}.md").flat_map do |page|
    page.read(encoding: "UTF-8").scan(/^ *```ruby\n(.*?)^ *```/m).flatten
  end.freeze

  test "the signatures have exactly the public methods of each kind of array" do
    require "rbs"
    loader = RBS::EnvironmentLoader.new
    loader.add(path: Pathname(__dir__).parent.join("sig"))
    builder = RBS::DefinitionBuilder.new(env: RBS::Environment.from_loader(loader).resolve_type_names)
    [Numo::Bit, Numo::Int8, Numo::DComplex, Numo::DFloat, Cumo::SFloat].each do |type|
      name = RBS::Namespace.parse("::#{type}::").to_type_name
      assert_equal (type.public_instance_methods - Object.instance_methods - INTERNAL).sort,
                   declared(builder.build_instance(name)) - Object.instance_methods, type
      assert_equal (type.public_methods - Object.methods - INTERNAL).sort,
                   declared(builder.build_singleton(name)) - Object.methods, type
    end
  end

  test "the manual's examples are found" do
    assert_operator EXAMPLES.size, :>=, 7
  end

  data(EXAMPLES.each_with_index.to_h { |source, index| ["example #{index}", source] })
  test "each line of an example prints what its comment says" do |source|
    omit "needs a GPU" if source.include?("__global__") && Cumo.device == "cpu"
    printed, = capture_output { run_example(source) }
    assert_equal source.scan(/^ *p .*?  # (.*)$/).flatten, printed.lines(chomp: true)
  end

  # An example can assign to the local variables around it.
  def run_example(source) = Module.new.module_eval(source)

  def declared(definition)
    own = definition.methods.select { |_, method| method.defined_in.to_s.match?(/\A::(Strida|Numo|Cumo)::/) }
    (own.keys - [:initialize]).sort
  end
end
