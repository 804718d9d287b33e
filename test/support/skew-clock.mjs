let skewMs = Number(process.env.CLOCK_SKEW_SECONDS) * 1000;
process.on('SIGUSR2', () => (skewMs = -skewMs));

const trueNow = Date.now;
Date.now = () => trueNow() + skewMs;
globalThis.Date = new Proxy(Date, {
  construct: (target, args, subclass) => Reflect.construct(target, args.length > 0 ? args : [Date.now()], subclass),
});
