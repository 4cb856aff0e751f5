# The benchmark that scripts/load runs. It is built with the tests, so that it cannot go stale.
add_executable(zkrig_load main.c child.c connections.c jobs.c shares.c peer.c stand_in.c)
target_link_libraries(zkrig_load PRIVATE zk_pool zk_cpu)
