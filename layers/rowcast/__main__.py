from rowcast.cli.main import main

raise SystemExit(main())
