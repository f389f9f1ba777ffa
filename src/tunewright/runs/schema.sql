-- Format 1 of the store. Columns that hold JSON say so. Times are seconds since 1970, UTC.

-- One version of a target. Runs of different versions are never mixed.
CREATE TABLE targets (
    id      INTEGER PRIMARY KEY,
    created REAL NOT NULL,
    parts   TEXT NOT NULL,              -- JSON: a digest for the command, each file, and so on
    noisy   INTEGER NOT NULL DEFAULT 0  -- 1 once every response was seen not to repeat
);

CREATE TABLE instances (
    id        INTEGER PRIMARY KEY,
    key       TEXT NOT NULL UNIQUE,     -- a digest of the name and the content
    name      TEXT NOT NULL,
    reference REAL
);

CREATE TABLE questions (
    id         INTEGER PRIMARY KEY,
    target     INTEGER NOT NULL REFERENCES targets,
    verb       TEXT NOT NULL,
    definition TEXT NOT NULL,           -- JSON: what makes two questions the same one
    searches   TEXT NOT NULL,           -- JSON: the keys of the instances that it may search on
    evidence   INTEGER NOT NULL,        -- the last run that existed when it began
    asked      REAL NOT NULL,           -- when it was last asked
    result     TEXT                     -- JSON, or NULL while it is unanswered
);

-- A stretch of a search with one budget, lookahead and set of limits. Resuming replays the last leg.
CREATE TABLE legs (
    id       INTEGER PRIMARY KEY,
    question INTEGER NOT NULL REFERENCES questions,
    terms    TEXT NOT NULL,             -- JSON: the budget, lookahead and limits
    finished INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE runs (
    id        INTEGER PRIMARY KEY,
    target    INTEGER NOT NULL REFERENCES targets,
    config    TEXT NOT NULL,            -- JSON, with sorted keys
    instance  INTEGER NOT NULL REFERENCES instances,
    seed      INTEGER NOT NULL,
    status    TEXT NOT NULL,
    responses TEXT NOT NULL,            -- JSON; empty for a failure, but for a runner's own penalty
    wall      REAL NOT NULL,
    cpu       REAL,
    seconds   REAL,                     -- by the clock of a cutoff, or as a wrapper reported it
    reason    TEXT NOT NULL,            -- this and the next two are empty unless the run failed
    command   TEXT NOT NULL,
    output    TEXT NOT NULL,
    timeout   REAL,                     -- the limits that it ran under
    memory    INTEGER,
    cutoff    REAL,                     -- for a capped run, the cap: a lower bound on its time
    clock     TEXT,                     -- wall, cpu or reported, if the objective was a run time
    started   REAL NOT NULL,
    worker    TEXT NOT NULL,
    load      REAL,                     -- the machine's one-minute load average
    question  INTEGER NOT NULL REFERENCES questions,
    leg       INTEGER REFERENCES legs,  -- NULL unless a search asked for it
    position  INTEGER                   -- its place in that leg's order of asking
);

-- Runs that a search asked for and found already made.
CREATE TABLE reuses (
    leg      INTEGER NOT NULL REFERENCES legs,
    position INTEGER NOT NULL,
    run      INTEGER NOT NULL REFERENCES runs,
    PRIMARY KEY (leg, position)
);

-- A tuner's best configuration after so many runs.
CREATE TABLE incumbents (
    question INTEGER NOT NULL REFERENCES questions,
    runs     INTEGER NOT NULL,
    config   TEXT NOT NULL,             -- JSON
    PRIMARY KEY (question, runs)
);

-- Each distinct look at a test set.
CREATE TABLE consultations (
    test_set TEXT NOT NULL,
    look     TEXT NOT NULL,
    PRIMARY KEY (test_set, look)
);
