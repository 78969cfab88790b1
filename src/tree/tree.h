/* tree.h - a folder with a subfolder for each period or value, as a run's destination. */
#ifndef PARTREAD_TREE_TREE_H
#define PARTREAD_TREE_TREE_H
#include "result/destination.h"

/* Checks the path and the format before any server is asked. The request must outlive *out. */
partread_status tree_open(const partread_request *request, destination **out, partread_error *err);

#endif
