# Runs irace for peers.py and peer_overhead.py. Arguments: folder, "ask" or "time", budget, seed, instances.
# To "ask" is to print each run and read its cost from standard input. To "time" is to use a trivial R function.
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
numbers <- as.integer(arguments[3:5])
parameters <- irace::readParameters("parameters.txt")
input <- file("stdin", "r")

say <- function(words, configuration) {
  cat(words, vapply(parameters$names, function(name) as.character(configuration[[name]]), ""), "\n")
  flush(stdout())
}
runners <- list(
  ask = function(experiment, scenario) {
    say(c("RUN", experiment$instance, experiment$seed), experiment$configuration)
    list(cost = as.numeric(readLines(input, 1)))
  },
  time = function(experiment, scenario) list(cost = experiment$configuration[[1]] + runif(1))
)
scenario <- list(
  parameters = parameters, targetRunner = runners[[arguments[2]]], configurationsFile = "start.txt",
  maxExperiments = numbers[1], seed = numbers[2], instances = seq_len(numbers[3]), quiet = TRUE
)
refuse <- function(error) if (grepl("budget", conditionMessage(error))) quit() else stop(error)
seconds <- system.time(elites <- tryCatch(irace::irace(scenario), error = refuse))[["elapsed"]]
say("BEST", elites[1, ])
cat("SECONDS", seconds, "\n")
