import { config } from 'zod';

// Zod tries `new Function` as it builds a schema, which the content security policy reports. So this is imported first.
config({ jitless: true });
