lib_sources += files('channel_list.c', 'graph.c', 'lower.c', 'parse.c', 'planner.c', 'print.c', 'settings.c')
