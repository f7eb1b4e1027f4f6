# frozen_string_literal: true

require_relative "test_helper"

# The signatures and the manual say what the code does.
class DocumentationTest < Test::Unit::TestCase
  INTERNAL = %i[
    adopt element_type flat_values marked_axes namespace number overwrite receives? to_native to_operand unflagged wrap
    wrap_result writable_native
  ].freeze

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

  test "each line of the manual's examples prints what its comment says" do
    page = File.read(File.expand_path("../../../docs/ruby.md", __dir__), encoding: "UTF-8")
    examples = page.scan(/^```ruby\n(.*?)^```/m).flatten
    assert_operator examples.size, :>=, 3
    examples.each do |source|
      printed, = capture_output { Module.new.module_eval(source) }
      assert_equal source.scan(/^p .*?  # (.*)$/).flatten, printed.lines(chomp: true)
    end
  end

  def declared(definition)
    own = definition.methods.select { |_, method| method.defined_in.to_s.match?(/\A::(Strida|Numo|Cumo)::/) }
    (own.keys - [:initialize]).sort
  end
end
