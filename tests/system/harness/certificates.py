from pathlib import Path

from .stack import run


def certify(folder: Path, name: str, subject: str = "IP:127.0.0.1") -> tuple[Path, Path]:
    """A certificate that is its own authority. Returns its file and its key's."""
    files = folder / f"{name}.crt", folder / f"{name}.key"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
    names = "-subj", f"/CN={name}", "-addext", f"subjectAltName={subject}"
    run("openssl", *options.split(), *names, "-out", files[0], "-keyout", files[1])
    return files
