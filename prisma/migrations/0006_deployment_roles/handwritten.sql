UPDATE "Run" r SET speculative = true FROM "Configuration" c WHERE c.id = r."configurationId" AND c.speculative;
