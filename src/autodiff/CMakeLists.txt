target_sources(strida_objects PRIVATE
  autodiff.cpp
  backward.cpp
  engine_rules.cpp
  gradient_sum.cpp
  primitive_rules.cpp
  recorder.cpp
  special_derivatives.cpp
)
