cllife_library(campaign
  SOURCES folder.cpp buckets.cpp doubt.cpp known_list.cpp triage.cpp campaign.cpp merge.cpp accept.cpp verify.cpp
  PUBLIC cllife::fuzz cllife::report Threads::Threads
  PRIVATE absl::strings)
