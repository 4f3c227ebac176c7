from leanfit.cli import main

main()
