# The parts of `release-check` that use the crates as their users get them.

# Packages every crate, and builds each against the packages of the others.
build_packages() {
    # Cargo's own check would use its cached copy of an earlier package that has the same version.
    unpacked=$(mktemp -d)
    cargo package --workspace --target-dir "$unpacked" --allow-dirty --quiet --no-verify \
        --exclude matgraph-bench --exclude matgraph-demo --exclude matgraph-viewer --exclude xtask

    # The patch puts the packages in place of a registry's.
    patch="$unpacked/patch.toml"
    echo "[patch.crates-io]" >"$patch"
    for file in "$unpacked"/package/*.crate; do
        crate=$(basename "${file%-*}")
        unpack "$unpacked/package" "$crate"
        echo "$crate.path = '$unpacked/$crate'" >>"$patch"
    done
    for folder in "$unpacked"/matgraph*; do
        build_unpacked "$folder" Cargo.lock "$target/packages"
    done

    # A package holds only what is in its own folder, so the back end's source is copied there.
    staged="$unpacked/staged"
    mkdir "$staged"
    cp -R runtime/src wgpu31/build.rs "$staged"
    sed 's|"\.\./runtime/src/|"src/|; s|path = "\.\./[a-z]*", ||' wgpu31/Cargo.toml >"$staged/Cargo.toml"
    build_package matgraph-wgpu31 "$staged" Cargo.lock "$target/wgpu31" --lib

    # An example has the features of Bevy that the plugin's tests have, so Bevy is built only once.
    build_package bevy_matgraph hosts/bevy hosts/bevy/Cargo.lock "$target/bevy" \
        --example file --ignore-rust-version
    cp "$unpacked"/package/*.crate "$target/packages"
    rm -r "$unpacked"
}

# build_package NAME FOLDER LOCK_FILE TARGET ARGUMENT...: for a crate with a workspace of its own.
build_package() {
    name=$1 folder=$2
    shift 2
    cargo package --manifest-path "$folder/Cargo.toml" --target-dir "$unpacked" \
        --allow-dirty --quiet --no-verify --exclude-lockfile
    unpack "$unpacked/package" "$name"
    build_unpacked "$unpacked/$name" "$@"
}

# build_unpacked FOLDER LOCK_FILE TARGET ARGUMENT...: the arguments go to `cargo build`.
build_unpacked() {
    cp "$2" "$1"
    manifest="$1/Cargo.toml" output=$3
    shift 3
    cargo build --manifest-path "$manifest" --target-dir "$output" --config "$patch" "$@"
}

# unpack FOLDER NAME
unpack() {
    mkdir "$unpacked/$2"
    tar --extract --file "$1/$2"-[0-9]*.crate --directory "$unpacked/$2" --strip-components 1
}

# Installs the command from the last commit, and checks a new project that names every library by
# the same URL. That project has no lock file, so it gets the newest dependencies, as a user's does.
install_from_git() {
    url="file://$PWD"
    project=$(mktemp -d)
    cargo install --git "$url" matgraph-cli --locked --debug --root "$project" --target-dir "$target"
    "$project/bin/matgraph" check examples/materials
    for crates in "matgraph matgraph-store matgraph-editor" matgraph-wgpu31 bevy_matgraph; do
        rm -rf "$project/user"
        cargo new --quiet --vcs none "$project/user"
        for crate in $crates; do
            cargo add --quiet --manifest-path "$project/user/Cargo.toml" --git "$url" "$crate"
        done
        cargo check --manifest-path "$project/user/Cargo.toml" --target-dir "$target/git" --ignore-rust-version
    done
    rm -r "$project"
}
