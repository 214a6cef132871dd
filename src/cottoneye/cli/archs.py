from cottoneye.cli.common import Json, print_json, print_table


def run(*, json: Json = False) -> None:
    """List the networks that 'train --arch' takes, with their parameters for three classes."""
    from cottoneye.networks.specs import archs

    if json:
        print_json(archs())
    else:
        print_table(["Network", "Parameters"], ([name, f"{count:,}"] for name, count in archs().items()))
