"""Is the study wired up correctly? One run of the baseline, shown in full and not stored."""

from __future__ import annotations

from contextlib import closing
from functools import partial

from tunewright.phrases import listing
from tunewright.procedures.bench.setup import Setup
from tunewright.procedures.bench.split import Blocks
from tunewright.procedures.results.basic import Checked
from tunewright.runs.progress import Progress
from tunewright.runs.targets import CommandTarget


def check(setup: Setup) -> Checked:
    target, split, config = setup.target, setup.split(hold_out=True), setup.space.baseline
    identity = target.identity()
    number, seed = Blocks(len(split.train), setup.seed, for_search=True, exact=setup.exact)(0)
    instance = split.train[number]
    progress, cutoff = Progress(), setup.limits.cutoff
    progress.begin("Trial run", 1)
    with closing(setup.pool()) as pool, setup.display.follow(progress):
        job, began = target.job(config, instance, seed, cutoff), partial(progress.start, 1, config, instance.name, seed)
        outcome = pool.submit(job, began, lambda made: setup.limits.judge(made.outcome, cutoff))()
    identity.settle()
    instance.fingerprint.settle()

    objective = setup.objective()
    value = objective.value(outcome, instance) if outcome.ok else None
    times = {"wall": outcome.wall, "cpu": outcome.cpu or 0.0}
    measured = {name: times[each.measure] for name, each in target.responses.items() if each.measure and outcome.ok}
    printed, protocol = (target.printed, target.protocol) if isinstance(target, CommandTarget) else ({}, None)
    return Checked(
        ok=outcome.ok,
        parameters=len(setup.space.names),
        train_instances=len(split.train),
        test_instances=len(split.unseen),
        test_kind=split.kind,
        config=config,
        instance=instance.name,
        seed=seed,
        command=outcome.command,
        output=outcome.output,
        status=outcome.status.value,
        reason=outcome.reason,
        responses=outcome.values | measured,
        sources={
            name: f"the {protocol} protocol" if protocol and response.is_plain else response.source
            for name, response in printed.items()
        },
        objective=objective.label,
        goal=objective.goal,
        value=value,
        wall=outcome.wall,
        cpu=outcome.cpu,
        notes=setup.cautions + _silent_switches(setup),
    )


def _silent_switches(setup: Setup) -> tuple[str, ...]:
    """One run cannot show that leaving a flag out switches something off."""
    flags = setup.target.template.flags if isinstance(setup.target, CommandTarget) else {}
    in_use = [
        name for name in setup.space.switched_on(setup.space.baseline) if setup.space.parameters[name].flag is None
    ]
    if not (names := [name for name in in_use if isinstance(flags.get(name), dict)]):
        return ()
    return (
        f"To switch off {listing(names)}, the command only leaves out its flag. If the program has it on "
        f'by default, give both flags, as in flag = ["--no-{names[0]}", "--{names[0]}"].',
    )
