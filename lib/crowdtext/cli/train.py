"""`crowdtext train`."""

from argparse import Namespace

from crowdtext.cli.inputs import about, gold, highlights, transcriptions
from crowdtext.errors import InputError
from crowdtext.formats.answers.fields import by_field
from crowdtext.runtime.models.saved_model import check_destination


def run(options: Namespace) -> str:
    check_destination(options.folder)
    if options.task == "aggregation":
        export = transcriptions(options)
        answers, truths = by_field(export.answers), gold(options, export)
        from crowdtext.merging.training.own_data import train_aggregation

        with about(options.files):
            return str(train_aggregation(answers, truths, options.folder))

    if options.sigma is not None and not options.crowd_layer:
        raise InputError("--sigma is the crowd layer's noise. Add --crowd-layer, or leave it out.")
    words = highlights(options)
    from crowdtext.emphasis.tuned.own_data import train_emphasis

    settings = {name: vars(options)[name] for name in ("crowd_layer", "sigma", "epochs", "encoder")}
    with about(options.files):
        return str(train_emphasis(words, options.folder, **settings))
