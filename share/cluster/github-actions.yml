# For .github/workflows: warms a remote with a matrix, and then checks it and keeps a bundle. The image holds gpukern,
# NVRTC and libcurl.
name: kernels
on:
  push:
    branches: [main]
env:
  GPUKERN_REMOTE: https://cache.example.com/kernels
  GPUKERN_REMOTE_TOKEN: ${{ secrets.GPUKERN_REMOTE_TOKEN }}
jobs:
  warm:
    runs-on: ubuntu-latest
    container: registry.example.com/gpukern:latest
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3, 4, 5, 6, 7]
    steps:
      - uses: actions/checkout@v4
      - run: gpukern warm --arch 80-90 --push --shard ${{ matrix.shard }}/${{ strategy.job-total }}
  gate:
    needs: warm
    runs-on: ubuntu-latest
    container: registry.example.com/gpukern:latest
    steps:
      - uses: actions/checkout@v4
      - run: gpukern warm --arch 80-90 --no-compile -o app.gpkb
      - uses: actions/upload-artifact@v4
        with: {name: kernels, path: app.gpkb}
