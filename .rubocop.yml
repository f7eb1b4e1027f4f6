AllCops:
  TargetRubyVersion: 3.1
  # Only the cops of Debian 12's release, so that a newer one cannot fail unchanged code.
  NewCops: disable
  SuggestExtensions: false
  Exclude: [build/**/*, .venv/**/*, dist/**/*]

Layout/LineLength:
  Max: 120

Style/StringLiterals:
  EnforcedStyle: double_quotes
Style/StringLiteralsInInterpolation:
  EnforcedStyle: double_quotes

# `class NArray` is reopened in every file of its methods, and documented once.
Style/Documentation:
  AllowedConstants: [NArray, Numo, Cumo]
  Exclude: [bindings/ruby/test/**/*]

# Arrays have a size and answer `==`, `>` and `%`, but have no `empty?` or `zero?` of the meaning that these assume.
Style/ZeroLengthPredicate:
  Enabled: false
Style/NumericPredicate:
  Exclude: [bindings/ruby/test/**/*]

# Numo and Cumo choose the public names and parameters.
Naming/MethodParameterName:
  MinNameLength: 1
Naming/VariableNumber:
  Enabled: false
Metrics/ParameterLists:
  CountKeywordArgs: false
  Max: 6

# Every operator of array code is a method call, which these count.
Metrics/AbcSize:
  Max: 35
  Exclude: [bindings/ruby/test/**/*]
Metrics/CyclomaticComplexity:
  Max: 12
Metrics/PerceivedComplexity:
  Max: 12
Metrics/MethodLength:
  Max: 20
  Exclude: [bindings/ruby/test/**/*]
Metrics/ClassLength:
  Max: 200
Metrics/ModuleLength:
  Max: 200
Metrics/BlockLength:
  Exclude: [bindings/ruby/test/**/*]
