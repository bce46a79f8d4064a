#!/bin/sh
# Installs Chromium, LaTeX and the libraries of off-screen Qt and VTK, where that takes no password: as root on Debian.
packages="chromium cmake fonts-dejavu-core libdbus-1-3 libegl1 libfontconfig1 libgl1 libgl1-mesa-dri libxkbcommon0"
packages="$packages texlive-latex-base"

command -v apt-get >/dev/null || exit 0
missing=""
for package in $packages; do
    dpkg-query --show --showformat '${Status}' "$package" 2>/dev/null | grep -q "ok installed" || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

if [ "$(id -u)" = 0 ] && apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing >/dev/null; then
    exit 0
fi
echo "Not installed:$missing. Tests that need Chromium or LaTeX are skipped without them. To add them: sudo apt-get install$missing"
