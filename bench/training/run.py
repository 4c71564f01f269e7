"""The estimator beside the session under it, and the moving average beside hand-written loops."""

from measure import built, figures, heading, instructions, row


def main() -> None:
    program = built("bench/training/training")
    found = figures(program)

    heading("estimator::train and the session under it, on a step of about 20 ns")
    for name, cadences in (("quiet", "summaries and logs every 100,000 steps"), ("default", "default cadences")):
        session, estimator = found[f"session {name}"], found[f"estimator {name}"]
        row(f"session, {cadences}", session, "ns a step")
        row(f"estimator, {cadences}", estimator, "ns a step")
        row("  estimator over session", 100 * (estimator / session - 1), "%", at_most=3)
    session, estimator = (
        (instructions(program, rival, "200000") - instructions(program, rival, "100000")) / 100000
        for rival in ("session", "estimator")
    )
    row("session, default cadences", session, "instructions")
    row("estimator, default cadences", estimator, "instructions")
    row("  estimator over session", 100 * (estimator / session - 1), "%", at_most=3)

    for size in ("4k", "200k", "32M"):
        heading(f"Moving average of {size} weights in four tensors")
        hook, plain, tuned = (found[f"{rival} {size}"] for rival in ("hook", "plain", "tuned"))
        row("moving_average, in a session", hook, "ns a weight")
        row("  speed against a hand-written loop", plain, "x", at_least=1)
        row("  speed against one that is tuned for the widest vectors", tuned, "x")


if __name__ == "__main__":
    main()
