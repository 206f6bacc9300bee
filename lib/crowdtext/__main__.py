from crowdtext.cli import main

raise SystemExit(main())
