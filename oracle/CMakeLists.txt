cllife_library(oracle
  SOURCES history.cpp clauses.cpp ordering.cpp graph.cpp precedence.cpp solver.cpp explain.cpp blame.cpp results.cpp handles.cpp
          callbacks.cpp data.cpp ending.cpp application.cpp judge.cpp allowed.cpp
  PUBLIC cllife::model
  PRIVATE absl::flat_hash_map absl::flat_hash_set PkgConfig::z3)
