#pragma once

#include "command/outputs.h"
#include "command/results.h"
#include "jobs/engine_task.h"

namespace correlate::command {

// What the steps of one command line share.
struct Run {
  explicit Run(const Request& asked) : request(asked) { engine.keep_open = true; }
  // The lines under way use the outputs.
  ~Run() { results.wait(); }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  const Request& request;
  HeadlessGimp gimp{request.gimp};
  EngineTask engine;
  Results results{request};
  Outputs outputs{request, gimp, results.listener()};
};

// Each adds a line for every page of the request's files.
void map_files(Run& run);
void find_in_files(Run& run);
void replace_in_files(Run& run);
void graft_files(Run& run);
void tile_files(Run& run);
void align_files(Run& run);
void merge_files(Run& run);

}  // namespace correlate::command
