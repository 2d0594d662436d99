import argparse
import json

from conceptset.progress import configure_logging
from tests.benchmarks.quality import ablations, assisted, audits, dev, poor_model
from tests.benchmarks.quality.corpora import BUILD

PARTS = {
    "dev": dev.scores,
    "descriptions": dev.descriptions,
    "assistant": assisted.scores,
    "poor_model": poor_model.damage,
    "review": dev.review,
    "recommended": dev.recommended,
    "audits": audits.planted_branches,
    "library_descriptions": ablations.described_library,
    "ablations_conditions": ablations.of_conditions,
    "ablations_code_lists": ablations.of_code_lists,
}


def main():
    parser = argparse.ArgumentParser(description="How good the proposals are.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    configure_logging("plain")
    for name in parser.parse_args().parts or PARTS:
        figures = PARTS[name]()
        for key, values in figures.items():
            print(name, key, json.dumps(values), flush=True)
        path = BUILD / "quality.json"
        earlier = json.loads(path.read_text()) if path.exists() else {}
        path.write_text(json.dumps(earlier | {name: figures}, indent=1))


main()
