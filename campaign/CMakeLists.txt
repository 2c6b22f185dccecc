cllife_library(campaign COLD
  SOURCES folder.cpp buckets.cpp candidate.cpp known_list.cpp triage.cpp backlog.cpp throttling.cpp job.cpp campaign.cpp merge.cpp accept.cpp verify.cpp
  PUBLIC cllife::known cllife::report Threads::Threads
  PRIVATE absl::strings)
