cllife_library(campaign
  SOURCES folder.cpp causes.cpp doubt.cpp triage.cpp campaign.cpp merge.cpp
  PUBLIC cllife::fuzz cllife::report Threads::Threads
  PRIVATE absl::strings)
