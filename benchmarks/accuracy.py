"""Models' scores on every labelled set, beside the best simple rule, as a Markdown table."""

from arguments import parse_arguments

from towhom.evaluation import evaluate
from towhom.evaluation.scores import MEASURES

IRC = "irc-disentanglement/data"
THREADS = ["one_to_one", "exact_f"]
LINKS = ["link_f", *THREADS, "addressee_nobody_named"]
CALIBRATION = ["link_calibration_error", "addressee_calibration_error"]
GITTER_TEST = [f"gitter/manual/{room}.txt" for room in ("Gitter", "angular", "docker", "nodejs")]
NATIVE = ["native_addressee", "native_parent", "others_to_room"]

AS_USED = ["parent", "start_f", "addressee_nobody_named", "one_to_one", "exact_f", *CALIBRATION]

SETS = [
    ("As used, model-labelled dev", ["model-labelled/dev"], AS_USED, False),
    ("Ubuntu test", [f"{IRC}/test"], LINKS, False),
    ("Ubuntu test, no times", [f"{IRC}/test"], ["link_f"], True),
    ("Other IRC channels", [f"{IRC}/new-domains"], LINKS, False),
    ("Channel two", [f"{IRC}/channel-two/channel-two.all.ascii.txt"], LINKS, False),
    ("Gitter test", GITTER_TEST, THREADS, False),
    ("Discord dev", ["discord-replies/dev"], NATIVE, False),
    ("Japanese chats", ["japanese-chat/dialogues.tar.gz"], ["hidden_mention"], False),
]


def main():
    arguments = parse_arguments(__doc__, models="default,accurate")
    models = arguments.models.split(",")
    print(
        f"| Data | Measure | {' | '.join(map(str.capitalize, models))} | Simple rule | Messages |"
    )
    print(f"|---|---|{'--:|' * len(models)}---|--:|")
    for title, paths, names, no_times in SETS:
        data = [arguments.data / path for path in paths]
        found = [evaluate("replies", data, model=model, no_times=no_times) for model in models]
        for name in names:
            score, digits = found[0][name], 3 if name in CALIBRATION else 1
            best = max(score.rules, key=score.rules.get, default=None)
            rule = f"{score.rules[best]:.1f} {best}" if best else ""
            value = " | ".join(f"{scores[name].model:.{digits}f}" for scores in found)
            print(f"| {title} | {MEASURES[name].title} | {value} | {rule} | {score.messages:,} |")
            title = ""


if __name__ == "__main__":
    main()
